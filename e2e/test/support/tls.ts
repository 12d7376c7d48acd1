import { once } from 'node:events';
import { connect } from 'node:net';
import { createServer } from 'node:tls';
import { portOf } from '@cohabit/e2e';
import { getCertificate } from '@vitejs/plugin-basic-ssl';
import { onTestFinished } from 'vitest';
import { scratchFolder } from './processes.js';

/** Puts TLS, with a self-signed certificate, in front of a local server. Both are `127.0.0.1:port`. */
export async function tlsFront(host: string) {
  const pem = await getCertificate(scratchFolder());
  const server = createServer({ key: pem, cert: pem }, (near) => {
    const far = connect(Number(host.split(':')[1]), '127.0.0.1');
    for (const socket of [near, far]) socket.on('error', () => {});
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `127.0.0.1:${portOf(server)}`;
}
