// Each function takes the offset at which something should start in valid UTF-8, and gives the offset
// after it. They accept exactly what `JSON.parse` does, and build nothing.

/** Given instead of an offset. It lies past the end of any frame, where nothing is valid either. */
export const INVALID = 0x3000_0000;

export const COMMA = 0x2c;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;
const [QUOTE, BACKSLASH, COLON, OPEN_ARRAY, CLOSE_ARRAY] = [0x22, 0x5c, 0x3a, 0x5b, 0x5d];
const [SPACE, PLUS, MINUS, POINT, ZERO, NINE] = [0x20, 0x2b, 0x2d, 0x2e, 0x30, 0x39];
const [SMALL_E, CAPITAL_E, SMALL_U] = [0x65, 0x45, 0x75];
const [TRUE, FALSE, NULL] = [Buffer.from('true'), Buffer.from('false'), Buffer.from('null')];

const MOST_EXACT_DIGITS = 15;

const SPACES = byteSet(' \t\n\r');
const ESCAPES = byteSet('"\\/bfnrt');
const HEX_DIGITS = byteSet('0123456789abcdefABCDEF');
const UNESCAPED = new Uint8Array(256).map((_, byte) =>
  Number(byte >= SPACE && byte !== QUOTE && byte !== BACKSLASH),
);

/** What closes each open array and object. Shared, since a scan never waits. */
const closers: number[] = [];

function byteSet(chars: string): Uint8Array {
  return new Uint8Array(256).map((_, byte) => Number(chars.includes(String.fromCharCode(byte))));
}

/** Past the end it gives 0, which is valid nowhere. To read there would slow all later scans. */
export function byteAt(bytes: Uint8Array, at: number): number {
  return at < bytes.length ? (bytes[at] ?? 0) : 0;
}

export function afterSpace(bytes: Uint8Array, start: number): number {
  let at = start;
  for (let byte; (byte = byteAt(bytes, at)) <= SPACE && SPACES[byte] === 1;) at++;
  return at;
}

export function afterText(bytes: Uint8Array, start: number, text: Uint8Array): number {
  const { length } = text;
  if (start + length > bytes.length) return INVALID;
  for (let n = 0; n < length; n++) if (bytes[start + n] !== text[n]) return INVALID;
  return start + length;
}

function afterString(bytes: Uint8Array, start: number): number {
  if (byteAt(bytes, start) !== QUOTE) return INVALID;
  const { length } = bytes;
  for (let at = start + 1; at < length;) {
    const byte = bytes[at++] ?? 0;
    if (UNESCAPED[byte] === 1) continue;
    if (byte !== BACKSLASH) return byte === QUOTE ? at : INVALID;
    at = afterEscape(bytes, at);
  }
  return INVALID;
}

function afterEscape(bytes: Uint8Array, start: number): number {
  const byte = byteAt(bytes, start);
  if (byte !== SMALL_U) return ESCAPES[byte] === 1 ? start + 1 : INVALID;
  for (let n = 1; n <= 4; n++) if (HEX_DIGITS[byteAt(bytes, start + n)] !== 1) return INVALID;
  return start + 5;
}

function afterDigits(bytes: Uint8Array, start: number): number {
  let at = start;
  for (let byte; (byte = byteAt(bytes, at)) >= ZERO && byte <= NINE;) at++;
  return at === start ? INVALID : at;
}

function afterNumber(bytes: Uint8Array, start: number): number {
  let at = byteAt(bytes, start) === MINUS ? start + 1 : start;
  at = byteAt(bytes, at) === ZERO ? at + 1 : afterDigits(bytes, at);
  if (byteAt(bytes, at) === POINT) at = afterDigits(bytes, at + 1);
  const exponent = byteAt(bytes, at);
  if (exponent !== SMALL_E && exponent !== CAPITAL_E) return at;
  const sign = byteAt(bytes, ++at);
  return afterDigits(bytes, sign === PLUS || sign === MINUS ? at + 1 : at);
}

export function afterColon(bytes: Uint8Array, start: number): number {
  const at = afterSpace(bytes, start);
  return byteAt(bytes, at) === COLON ? afterSpace(bytes, at + 1) : INVALID;
}

/** Also INVALID for a value that nests more than `maxLevels` deep. */
export function afterValue(bytes: Uint8Array, start: number, maxLevels: number): number {
  let depth = 0;
  let closer = 0;
  for (let at = start; ;) {
    if (closer === CLOSE_OBJECT) at = afterColon(bytes, afterString(bytes, at));
    const first = byteAt(bytes, at);
    if (first === QUOTE) at = afterString(bytes, at);
    else if (first <= NINE) at = afterNumber(bytes, at);
    else if (first !== OPEN_OBJECT && first !== OPEN_ARRAY)
      at = afterText(bytes, at, first === TRUE[0] ? TRUE : first === FALSE[0] ? FALSE : NULL);
    else {
      if (depth >= maxLevels) return INVALID;
      closers[depth++] = closer;
      closer = first === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_ARRAY;
      at = afterSpace(bytes, at + 1);
      if (byteAt(bytes, at) !== closer) continue;
    }
    for (;;) {
      if (depth === 0) return at;
      at = afterSpace(bytes, at);
      const next = byteAt(bytes, at++);
      if (next === COMMA) break;
      if (next !== closer) return INVALID;
      closer = closers[--depth] ?? 0;
    }
    at = afterSpace(bytes, at);
  }
}

/** What `JSON.parse` gives for a valid value. For the commonest kinds, calling it would cost more than the work. */
export function valueAt(bytes: Buffer, start: number, end: number): unknown {
  if (afterDigits(bytes, start) === end && end - start <= MOST_EXACT_DIGITS) {
    let number = 0;
    for (let at = start; at < end; at++) number = 10 * number + (byteAt(bytes, at) - ZERO);
    return number;
  }
  const isString = byteAt(bytes, start) === QUOTE;
  const text = isString ? bytes.toString('utf8', start + 1, end - 1) : undefined;
  return text?.includes('\\') === false ? text : JSON.parse(bytes.toString('utf8', start, end));
}
