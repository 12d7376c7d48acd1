// Each function takes the offset at which something should start in valid UTF-8, and gives the offset
// after it. They accept exactly what `JSON.parse` does, and build nothing.

/** Given instead of an offset. It lies past the end of any frame, where nothing is valid either. */
const INVALID = 0x3000_0000;

const [COMMA, OPEN_OBJECT, CLOSE_OBJECT] = [0x2c, 0x7b, 0x7d];
const [QUOTE, BACKSLASH, COLON, OPEN_ARRAY, CLOSE_ARRAY] = [0x22, 0x5c, 0x3a, 0x5b, 0x5d];
const [SPACE, PLUS, MINUS, POINT, ZERO, NINE] = [0x20, 0x2b, 0x2d, 0x2e, 0x30, 0x39];
const [SMALL_E, CAPITAL_E, SMALL_F, SMALL_T, SMALL_U] = [0x65, 0x45, 0x66, 0x74, 0x75];
const [TRUE, FALSE, NULL] = [Buffer.from('true'), Buffer.from('false'), Buffer.from('null')];
const IN_EACH_BYTE = 0x0101_0101;
const HIGH_BITS = 0x8080_8080 | 0;

const SPACES = byteSet(' \t\n\r');
const ESCAPES = byteSet('"\\/bfnrt');
const HEX_DIGITS = byteSet('0123456789abcdefABCDEF');

/** What closes each open array and object. Shared, since a scan never waits. */
const closers: number[] = [];

function byteSet(chars: string): Uint8Array {
  return new Uint8Array(256).map((_, byte) => Number(chars.includes(String.fromCharCode(byte))));
}

/** Past the end it gives 0, which is valid nowhere. */
const byteAt = (json: DataView, at: number): number =>
  at < json.byteLength ? json.getUint8(at) : 0;

const afterSpace = (json: DataView, start: number): number => {
  let at = start;
  for (let byte; (byte = byteAt(json, at)) <= SPACE && SPACES[byte] === 1;) at++;
  return at;
};

const afterText = (json: DataView, start: number, text: Uint8Array): number => {
  const { length } = text;
  if (start + length > json.byteLength) return INVALID;
  for (let n = 0; n < length; n++) if (json.getUint8(start + n) !== text[n]) return INVALID;
  return start + length;
};

/**
 * Skips, four bytes at a time, to a quote, a backslash, a control character or the last three bytes.
 * Of an ASCII byte, each subtraction sets the high bit only if it, or an earlier one, is what it looks for.
 */
const afterPlainText = (json: DataView, start: number): number => {
  let at = start;
  for (const last = json.byteLength - 4; at <= last; at += 4) {
    const word = json.getInt32(at, true);
    const controls = word - SPACE * IN_EACH_BYTE;
    const quotes = (word ^ (QUOTE * IN_EACH_BYTE)) - IN_EACH_BYTE;
    const backslashes = (word ^ (BACKSLASH * IN_EACH_BYTE)) - IN_EACH_BYTE;
    const found = (controls | quotes | backslashes) & ~word & HIGH_BITS;
    if (found !== 0) return at + ((31 - Math.clz32(found & -found)) >> 3);
  }
  return at;
};

const afterEscape = (json: DataView, start: number): number => {
  const byte = byteAt(json, start);
  if (byte !== SMALL_U) return ESCAPES[byte] === 1 ? start + 1 : INVALID;
  for (let n = 1; n <= 4; n++) if (HEX_DIGITS[byteAt(json, start + n)] !== 1) return INVALID;
  return start + 5;
};

const afterString = (json: DataView, start: number): number => {
  if (byteAt(json, start) !== QUOTE) return INVALID;
  for (let at = start + 1; ;) {
    at = afterPlainText(json, at);
    const byte = byteAt(json, at++);
    if (byte === QUOTE) return at;
    if (byte === BACKSLASH) at = afterEscape(json, at);
    else if (byte < SPACE) return INVALID;
  }
};

const afterDigits = (json: DataView, start: number): number => {
  let at = start;
  for (let byte; (byte = byteAt(json, at)) >= ZERO && byte <= NINE;) at++;
  return at === start ? INVALID : at;
};

const afterNumber = (json: DataView, start: number): number => {
  let at = byteAt(json, start) === MINUS ? start + 1 : start;
  at = byteAt(json, at) === ZERO ? at + 1 : afterDigits(json, at);
  if (byteAt(json, at) === POINT) at = afterDigits(json, at + 1);
  const exponent = byteAt(json, at);
  if (exponent !== SMALL_E && exponent !== CAPITAL_E) return at;
  const sign = byteAt(json, ++at);
  return afterDigits(json, sign === PLUS || sign === MINUS ? at + 1 : at);
};

const afterColon = (json: DataView, start: number): number => {
  const at = afterSpace(json, start);
  return byteAt(json, at) === COLON ? afterSpace(json, at + 1) : INVALID;
};

/** Also INVALID for a value that nests more than `maxLevels` deep. */
const afterValue = (json: DataView, start: number, maxLevels: number): number => {
  let depth = 0;
  let closer = 0;
  for (let at = start; ;) {
    if (closer === CLOSE_OBJECT) at = afterColon(json, afterString(json, at));
    const first = byteAt(json, at);
    if (first === QUOTE) at = afterString(json, at);
    else if (first <= NINE) at = afterNumber(json, at);
    else if (first !== OPEN_OBJECT && first !== OPEN_ARRAY)
      at = afterText(json, at, first === SMALL_T ? TRUE : first === SMALL_F ? FALSE : NULL);
    else {
      if (depth >= maxLevels) return INVALID;
      closers[depth++] = closer;
      closer = first === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_ARRAY;
      at = afterSpace(json, at + 1);
      if (byteAt(json, at) !== closer) continue;
    }
    for (;;) {
      if (depth === 0) return at;
      at = afterSpace(json, at);
      const next = byteAt(json, at++);
      if (next === COMMA) break;
      if (next !== closer) return INVALID;
      closer = closers[--depth] ?? 0;
    }
    at = afterSpace(json, at);
  }
};

/** As one object, because V8 looks up an exported binding at each use, which slows a scan by a third. */
export const scan = {
  INVALID,
  BYTES: { COMMA, OPEN_OBJECT, CLOSE_OBJECT, QUOTE, ZERO },
  byteAt,
  afterSpace,
  afterText,
  afterDigits,
  afterColon,
  afterValue,
} as const;
