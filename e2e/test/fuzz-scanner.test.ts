import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { scan } from '../../packages/bridge-server/dist/json/scan.js';
import { skimmer } from '../../packages/bridge-server/dist/json/skim.js';
import { Spliced } from '../../packages/bridge-server/dist/json/splice.js';
import { fuzz, LONG_ENOUGH, parsed } from './fuzz/mutation.js';
import { fromAgent } from './fuzz/valid-frames.js';

const { afterSpace, afterValue } = scan;
const skimValue = skimmer({ value: 'parse' });
const viewOf = (bytes: Buffer) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** Holds the scanner to `JSON.parse`, and says whether the text is JSON. */
function expectAgreement(text: string) {
  const bytes = Buffer.from(text);
  const json = viewOf(bytes);
  const end = afterValue(json, afterSpace(json, 0), Infinity);
  const expected = parsed(bytes.toString());
  assert.equal(afterSpace(json, end) === bytes.length, expected !== undefined, text);
  if (expected !== undefined && bytes.length < 10_000)
    assert.deepEqual(skimValue(Buffer.from(`{"value":${text}}`), Infinity)?.value, expected, text);
  return expected !== undefined;
}

function* textsOf(pieces: string[], most: number): Generator<string> {
  yield '';
  if (most > 0)
    for (const rest of textsOf(pieces, most - 1)) for (const piece of pieces) yield piece + rest;
}

test.each([
  ['numbers', Array.from('-+01.eE '), 5, ''],
  ['arrays and objects', [...Array.from('[]{},:1'), '"a"'], 5, ''],
  ['objects', ['"a":', '"a"', '1', ',', '{', '}', ' '], 5, '{'],
  ['strings', [...Array.from('"\\un\x1f'), '00', 'fF', 'g'], 5, '"'],
  ['words', ['true', 'false', 'null', 'nul', 't', 'l', '[', ']', ',', '\f'], 4, ''],
])('the scanner agrees with JSON.parse on all short %s', (_kind, pieces, most, start) => {
  const verdicts = Array.from(textsOf(pieces, most), (text) => expectAgreement(start + text));
  expect(new Set(verdicts)).toEqual(new Set([true, false]));
});

test('the scanner agrees with JSON.parse on every character, in every place', () => {
  const places = ['_', '"_"', '"\\_"', '"\\u00_0"', '[1_]', '[_1]', '1_1', '{"a"_1}', 'tru_'];
  // Strings are read four bytes at a time.
  for (const filler of ['a', ' ', '!', '#', ']', 'é'])
    for (let before = 0; before < 8; before++)
      places.push(`"${filler.repeat(before)}_${filler.repeat(8)}"`);
  const characters = Array.from({ length: 0x100 }, (_, code) => String.fromCodePoint(code));
  const texts = [...characters, '\u2028', '\uFEFF', '😀'].flatMap((character) =>
    places.map((place) => place.replace('_', () => character)),
  );
  expect(texts.filter(expectAgreement).length).toBeGreaterThan(250);
});

test('the scanner agrees with JSON.parse on changed values', LONG_ENOUGH, async () => {
  const number = fc.oneof(fc.maxSafeInteger(), fc.bigInt()).map(String);
  const texts = await fc.sample(fc.oneof(fc.json({ stringUnit: 'binary' }), number), {
    seed: 1,
    numRuns: 1000,
  });
  const shareOf = await fuzz('values for the scanner', 30_000, (mutator) => {
    let text = mutator.pick(texts);
    if (mutator.chance(0.3)) text = JSON.stringify(JSON.parse(text), null, '\t');
    for (let changes = mutator.between(0, 2); changes > 0; changes--) text = mutator.text(text);
    return expectAgreement(text) ? 'valid' : 'invalid';
  });
  for (const outcome of ['valid', 'invalid']) expect(shareOf(outcome)).toBeGreaterThan(0.3);
});

test('the scanner counts levels, and needs no stack for them', () => {
  const bytes = Buffer.from(`${'[{"a":'.repeat(50_000)}1${'}]'.repeat(50_000)}`);
  expect(afterValue(viewOf(bytes), 0, 100_000)).toBe(bytes.length);
  expect(afterValue(viewOf(bytes), 0, 99_999)).toBeGreaterThan(bytes.length);
});

test('a skimmed frame is what JSON.parse gives', LONG_ENOUGH, async () => {
  const message = { jsonrpc: 'parse', id: 'parse', method: 'parse', params: 'payload' } as const;
  const skim = skimmer({ target: 'parse', message: { ...message, options: 'parse' } });
  const shareOf = await fuzz('frames for the skimmer', 30_000, (mutator) => {
    const bytes = Buffer.from(mutator.frame(fromAgent()));
    const skimmed = skim(bytes, 1000);
    if (!skimmed) return 'left to JSON.parse';
    const whole = JSON.stringify(skimmed, (_key, value) =>
      value instanceof Spliced ? JSON.parse(value.toString()) : value,
    );
    assert.equal(whole, JSON.stringify(JSON.parse(bytes.toString())));
    return 'skimmed';
  });
  for (const outcome of ['skimmed', 'left to JSON.parse'])
    expect(shareOf(outcome)).toBeGreaterThan(0.2);
});
