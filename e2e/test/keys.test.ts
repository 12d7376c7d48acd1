import { generateKeyPairSync } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { loadLocalKey, mintToken } from '@cohabit/agent-client/node';
import { Bridge } from '@cohabit/bridge-server';
import { expect, test } from 'vitest';
import { cohabit, scratchFolder, serve } from './support/processes.js';
import { RawPeer } from './support/raw-peer.js';
import { failureOf, join, startBridge } from './support/world.js';

const pair = generateKeyPairSync('ed25519');
const publicPem = pair.publicKey.export({ type: 'spki', format: 'pem' });
const privatePem = pair.privateKey.export({ type: 'pkcs8', format: 'pem' });
const secretPart = privatePem.split('\n')[1]?.slice(24, 50) ?? '';

const spellings: [string, (pem: string) => string][] = [
  ['CRLF and a BOM', (pem) => `\uFEFF${pem.replaceAll('\n', '\r\n')}`],
  ['escaped newlines', (pem) => pem.replaceAll('\n', '\\n')],
  ['escaped CRLF, in quotes', (pem) => JSON.stringify(pem.replaceAll('\n', '\r\n'))],
  ['newlines escaped twice', (pem) => pem.replaceAll('\n', '\\\\n')],
  ['spaces for newlines', (pem) => pem.replaceAll('\n', ' ')],
  ['no newlines', (pem) => pem.replaceAll('\n', '')],
  ['an indent and a comment', (pem) => `# key\n${pem.replaceAll(/^/gm, '    ')}`],
];

test.for(spellings)('a pair of keys with %s works', async ([, spell]) => {
  const { url } = await startBridge({ publicKey: spell(publicPem) });
  const token = await mintToken({ subject: 'ada', privateKey: spell(privatePem) });
  expect((await join(url, 'other', { token })).agentId).toBe('ada');
});

const encrypted = {
  type: 'pkcs8',
  format: 'pem',
  cipher: 'aes-128-cbc',
  passphrase: 'word',
} as const;

test.for([
  ['nothing', ' \n', /empty/],
  ['its first line', privatePem.split('\n')[0], /"-----END" line is missing/],
  ['its middle', privatePem.split('\n')[1], /not PEM/],
  ['a damaged middle', privatePem.replace('MC4C', 'XX'), /damaged/],
  ["a file's name", './keys/bridge.pem', /file's name/],
  ['two keys', privatePem + privatePem, /several keys/],
  ["SSH's format", privatePem.replaceAll('PRIVATE', 'OPENSSH PRIVATE'), /SSH's own format/],
  ['a passphrase', pair.privateKey.export(encrypted), /passphrase/],
  [
    'another algorithm',
    generateKeyPairSync('x25519').privateKey.export({ type: 'pkcs8', format: 'pem' }),
    /Ed25519/,
  ],
] as const)('a key that is %s gets its cause, and is not repeated', async ([, key = '', cause]) => {
  const ofMinting = await failureOf(mintToken({ subject: 'ada', privateKey: key }));
  const ofBridge = await failureOf(Promise.resolve().then(() => new Bridge({ publicKey: key })));
  for (const { message } of [ofMinting, ofBridge]) {
    expect(message).toMatch(cause);
    expect(message).not.toContain(secretPart);
  }
});

test('minting with the public key says so', async () => {
  await expect(mintToken({ subject: 'ada', privateKey: publicPem })).rejects.toThrow(
    /this is the public one/,
  );
});

test('serve takes a key as a file, as text or from the environment, and names the one at fault', async () => {
  const token = await mintToken({ subject: 'ada', ...pair });
  const quoted = JSON.stringify(publicPem);
  const servers = await Promise.all([
    serve(['--hosted', `--public-key=${quoted}`]),
    serve(['--hosted', '--public-key', '-'], { input: publicPem.replaceAll('\n', '\r\n') }),
    serve(['--hosted'], { env: { NEO_FLEET_BRIDGE_PUBLIC_KEY: quoted } }),
  ]);
  for (const { url } of servers) expect((await join(url, 'ada', { token })).connected).toBe(true);

  const file = joinPath(scratchFolder(), 'key.pem');
  for (const [content, cause] of [
    ['', /key.pem: .*empty/],
    [Buffer.from(`\uFEFF${publicPem}`, 'utf16le'), /key.pem.*UTF-8/],
  ] as const) {
    writeFileSync(file, content);
    expect(await cohabit(['serve', '--port', '0', '--public-key', file])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(cause),
    });
  }
});

test.for([
  ['empty', ''],
  ['cut short', privatePem.slice(0, 60)],
  ['the public half', publicPem],
  ['zeroes', '\0\0\0\0'],
] as const)('no command replaces a key file that is %s', async ([, content]) => {
  const home = scratchFolder();
  const file = joinPath(home, 'private-key.pem');
  writeFileSync(file, content);

  const runs = [
    ['token', 'ada'],
    ['serve', '--port', '0'],
  ].map((args) => cohabit(args, { env: { COHABIT_HOME: home } }));

  for (const run of await Promise.all(runs))
    expect(run).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining(file) });
  expect([readdirSync(home), readFileSync(file, 'utf8')]).toEqual([['private-key.pem'], content]);
});

test('a folder in the place of the key file is named', () => {
  const home = scratchFolder();
  mkdirSync(joinPath(home, 'private-key.pem'));
  expect(() => loadLocalKey(home)).toThrow(/private-key.pem \(EISDIR/);
});

test('a token works with all that gets pasted along, in a client, a header and a query', async () => {
  const { url } = await startBridge();
  const token = await mintToken({ subject: 'ada' });
  const peers = [
    new RawPeer(`${url}/?role=agent&token=${encodeURIComponent(`Bearer ${token}\n`)}`),
    new RawPeer(`${url}/?role=agent`, { headers: { authorization: `bearer Bearer ${token} ` } }),
  ];

  for (const peer of peers) expect(await peer.next('bridge_info')).toHaveProperty('agentId', 'ada');
  for (const pasted of [`\uFEFF${token}\r\n`, `Authorization: Bearer ${token}`])
    expect((await join(url, 'other', { token: pasted })).agentId).toBe('ada');
});
