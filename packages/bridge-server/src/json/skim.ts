import type { JsonObject } from '@cohabit/envelope-protocol';
import {
  afterColon,
  afterSpace,
  afterText,
  afterValue,
  byteAt,
  CLOSE_OBJECT,
  COMMA,
  INVALID,
  OPEN_OBJECT,
  valueAt,
} from './scan.js';
import { SOURCE, Spliced } from './splice.js';

/** What to do with each field that a frame may have. A payload is checked, and stays bytes. */
export type Layout<Frame> = {
  [Key in keyof Frame]-?: 'parse' | 'payload' | Layout<NonNullable<Frame[Key]>>;
};

interface Field {
  readonly key: string;
  readonly quotedKey: Uint8Array;
  readonly bit: number;
  readonly reading: 'parse' | 'payload' | Field[];
  /** Most values are the same in the next frame, and to compare is quicker than to decode. */
  readonly last: { readonly bytes: Uint8Array; length: number; value: unknown };
}

const LONGEST_KEPT_BYTES = 96;
/** A frame that is then refused is parsed again, which must not double the cost of a large one. */
const LONGEST_PARSED_BYTES = 16 * 1024;

function fieldsOf(layout: object): Field[] {
  return Object.entries(layout).map(([key, reading], index) => ({
    key,
    quotedKey: Buffer.from(JSON.stringify(key)),
    bit: 1 << index,
    reading: typeof reading === 'object' ? fieldsOf(reading) : reading,
    last: { bytes: new Uint8Array(LONGEST_KEPT_BYTES), length: 0, value: undefined },
  }));
}

/**
 * Makes a reader that gives what `JSON.parse` would, with each payload as `Spliced`. Frames may share
 * a parsed value, so none may be changed. It gives undefined for a frame that must be parsed whole: one that is
 * no JSON, nests too deeply, has a long field that is no payload, or has a key that is unknown, escaped or repeated.
 */
export function skimmer<Frame>(
  layout: Layout<Frame>,
): (bytes: Buffer, maxLevels: number) => JsonObject | undefined {
  const fields = fieldsOf(layout);
  return (bytes, maxLevels) => {
    const frame: JsonObject = {};
    const end = readObject(bytes, afterSpace(bytes, 0), fields, maxLevels, frame);
    return afterSpace(bytes, end) === bytes.length ? frame : undefined;
  };
}

function readObject(
  bytes: Buffer,
  start: number,
  fields: Field[],
  maxLevels: number,
  into: JsonObject & { [SOURCE]?: Spliced },
): number {
  if (byteAt(bytes, start) !== OPEN_OBJECT || maxLevels < 1) return INVALID;
  let at = start;
  let seen = 0;
  do {
    at = afterSpace(bytes, at + 1);
    const field = fieldAt(bytes, at, fields, seen);
    if (!field) return INVALID;
    seen |= field.bit;
    const { key, quotedKey, reading } = field;
    const from = afterColon(bytes, at + quotedKey.length);
    if (typeof reading === 'object') {
      at = readObject(bytes, from, reading, maxLevels - 1, (into[key] = {}));
    } else {
      at = afterValue(bytes, from, maxLevels - 1);
      if (at > bytes.length || (reading === 'parse' && at - from > LONGEST_PARSED_BYTES))
        return INVALID;
      into[key] =
        reading === 'parse' ? valueOf(field, bytes, from, at) : new Spliced(bytes, from, at);
    }
    at = afterSpace(bytes, at);
  } while (byteAt(bytes, at) === COMMA);
  into[SOURCE] = new Spliced(bytes, start, at + 1);
  return byteAt(bytes, at) === CLOSE_OBJECT ? at + 1 : INVALID;
}

function fieldAt(bytes: Buffer, at: number, fields: Field[], seen: number): Field | undefined {
  for (const field of fields)
    if (!(seen & field.bit) && afterText(bytes, at, field.quotedKey) !== INVALID) return field;
  return undefined;
}

function valueOf({ last }: Field, bytes: Buffer, start: number, end: number): unknown {
  const length = end - start;
  if (length > LONGEST_KEPT_BYTES) return valueAt(bytes, start, end);
  let isSame = length === last.length;
  for (let n = 0; n < length; n++) {
    const byte = byteAt(bytes, start + n);
    isSame &&= last.bytes[n] === byte;
    last.bytes[n] = byte;
  }
  last.length = length;
  if (!isSame) last.value = valueAt(bytes, start, end);
  return last.value;
}
