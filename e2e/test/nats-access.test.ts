import { writeFileSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { connectNats } from '@cohabit/cluster-nats';
import { nkeys } from '@nats-io/transport-node';
import { getCertificate } from '@vitejs/plugin-basic-ssl';
import { expect, test } from 'vitest';
import { natsTest, startNats } from './support/cluster.js';
import { cohabit, scratchFolder, serve, start } from './support/processes.js';
import { RawPeer } from './support/raw-peer.js';
import { failureOf, occupyPort } from './support/world.js';

const PASSWORD = 's3cret/@:%';

function saved(text: string) {
  const file = joinPath(scratchFolder(), 'file');
  writeFileSync(file, text);
  return file;
}

natsTest(
  'a user and password come from the address or the environment, and are never printed',
  async () => {
    const permissions = '{ publish: "cohabit.>", subscribe: "cohabit.>" }';
    const { url, port } = await startNats({
      config: `authorization { users: [{ user: bridge, password: "${PASSWORD}", permissions: ${permissions} }] }`,
    });
    const withLogin = `NATS://bridge:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}`;
    const env = { NATS_USER: 'bridge', NATS_PASSWORD: `${PASSWORD}\r\n` };

    const [one, other, wrong, narrow] = await Promise.all([
      serve(['--nats', withLogin]),
      serve(['--nats', ` ${url}, 127.0.0.1:${port}`], { env }),
      cohabit(['serve', '--nats', `nats://bridge:s3cret@127.0.0.1:${port}`]),
      cohabit(['serve', '--nats', url, '--nats-prefix', 'other'], { env }),
    ]);

    await expect.poll(() => one.output.stderr).toContain('"joined"');
    expect(wrong).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Check the user and password'),
    });
    expect(narrow).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('subscribe to "other.>"'),
    });
    expect(JSON.stringify([one.output, other.output, wrong, narrow])).not.toContain('s3cret');
    expect((await new RawPeer(`${one.url}/?appWorkerId=a`).closed).reason).toContain(
      'not in local mode',
    );
  },
);

const encoded = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');

/** As `nsc` makes them. */
function natsJwt(issuer: nkeys.KeyPair, subject: nkeys.KeyPair, nats: object) {
  const claims = {
    iss: issuer.getPublicKey(),
    sub: subject.getPublicKey(),
    iat: 1,
    nats: { ...nats, version: 2 },
  };
  const signed = `${encoded({ typ: 'JWT', alg: 'ed25519-nkey' })}.${encoded(claims)}`;
  return `${signed}.${Buffer.from(issuer.sign(Buffer.from(signed))).toString('base64url')}`;
}

natsTest('a credentials file works, also with CRLF, a BOM and no last line break', async () => {
  const [operator, account, user] = [
    nkeys.createOperator(),
    nkeys.createAccount(),
    nkeys.createUser(),
  ];
  const limits = { subs: -1, data: -1, payload: -1 };
  const accountJwt = natsJwt(operator, account, {
    type: 'account',
    limits: { ...limits, conn: -1 },
  });
  const { url } = await startNats({
    config: `operator: "${natsJwt(operator, operator, { type: 'operator' })}"
      resolver: MEMORY
      resolver_preload: { ${account.getPublicKey()}: "${accountJwt}" }`,
  });
  const lines = [
    '\uFEFF-----BEGIN NATS USER JWT-----',
    natsJwt(account, user, { type: 'user', ...limits }),
    '------END NATS USER JWT------',
    '',
    '-----BEGIN USER NKEY SEED-----',
    new TextDecoder().decode(user.getSeed()),
    '------END USER NKEY SEED------',
  ];

  const node = await serve(['--nats', url, '--nats-creds', saved(lines.join('\r\n'))]);

  await expect.poll(() => node.output.stderr).toContain('"in_touch"');
  expect((await failureOf(connectNats({ url }))).message).toContain('credentials file');
});

natsTest('tls:// never falls back to plain text, and checks the certificate', async () => {
  const pem = await getCertificate(scratchFolder());
  const file = saved(pem);
  const plain = await startNats();
  const { port } = await startNats({ config: `tls { cert_file: "${file}", key_file: "${file}" }` });
  const url = `tls://localhost:${port}`;

  expect(
    (await failureOf(connectNats({ url: `tls://127.0.0.1:${plain.port}` }))).message,
  ).toContain('tls');
  expect((await failureOf(connectNats({ url }))).message).toContain('self-signed');
  await (await connectNats({ url, tls: { ca: pem } })).close();
});

natsTest.for([
  { names: 'IP:127.0.0.1', isGood: true },
  { names: 'DNS:localhost', isGood: false },
])(
  'a server that is dialled by its IP address, with a certificate for $names',
  async ({ names, isGood }) => {
    const file = joinPath(scratchFolder(), 'tls.pem');
    const request = `req -x509 -newkey ed25519 -nodes -subj /CN=nats -addext subjectAltName=${names}`;
    await start('openssl', [...request.split(' '), '-keyout', `${file}.key`, '-out', file]).ended;
    const { port } = await startNats({
      config: `tls { cert_file: "${file}", key_file: "${file}.key" }`,
    });

    const connecting = connectNats({ url: `tls://127.0.0.1:${port}`, tls: { caFile: file } });

    const outcome = await connecting.then((bus) => bus.close(), String);
    expect(outcome).toEqual(
      isGood ? undefined : expect.stringContaining('127.0.0.1 is not in the cert'),
    );
  },
);

natsTest('a Bridge that cannot start does not hang on to NATS', async () => {
  const [{ url }, { port }] = [await startNats(), await occupyPort()];
  const failed = await cohabit(['serve', '--nats', url, '--port', String(port)]);
  expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining('is in use') });
});

test.for([
  [{ url: '' }, 'nats://host:port'],
  [{ url: 'ws://127.0.0.1:1' }, 'nats://host:port'],
  [{ url: 'nats://user:s3cret/x@127.0.0.1:1' }, 'percent-encode'],
  [{ url: 'nats://127.0.0.1:1', prefix: 'a.>' }, 'letters, digits'],
  [{ url: 'nats://127.0.0.1:1', credentials: 's3cret' }, '.creds file'],
  [{ url: 'nats://127.0.0.1:1', pass: 's3cret' }, 'Write "password"'],
] as const)('%j is refused with its cause', async ([options, cause]) => {
  const { message } = await failureOf(connectNats(options));
  expect(message).toContain(cause);
  expect(message).not.toContain('s3cret');
});

test('with no NATS at the address, the Bridge does not start, and says so', async () => {
  const { port, release } = await occupyPort();
  await release();
  const failed = await cohabit(['serve', '--nats', `nats://127.0.0.1:${port}`]);
  expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining('Start nats-server') });
});
