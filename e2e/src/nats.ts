import { spawn, type ChildProcess } from 'node:child_process';
import { delimiter } from 'node:path';
import which from 'which';

export const NO_NATS =
  'nats-server is not on PATH. Install it (Debian: "apt-get install nats-server", macOS: "brew install nats-server").';

export interface NatsServer {
  child: ChildProcess;
  port: number;
  url: string;
  /** Only if its configuration asks for one. */
  webSocketUrl: string | undefined;
}

/** Debian puts these in /usr/sbin, which only root has on its PATH. */
export function findServer(command: 'nats-server' | 'nginx'): string | undefined {
  const path = [process.env.PATH, '/usr/sbin'].join(delimiter);
  return which.sync(command, { path, nothrow: true }) ?? undefined;
}

/** On loopback. A port of -1 picks a free one. */
export function spawnNats(port = -1, flags: string[] = []): Promise<NatsServer> {
  const command = findServer('nats-server');
  if (!command) throw new Error(NO_NATS);
  const child = spawn(command, ['--addr', '127.0.0.1', '--port', String(port), ...flags]);
  let log = '';
  return new Promise((resolve, reject) => {
    child.once('close', () => reject(new Error(`nats-server did not start:\n${log}`)));
    child.stderr.on('data', (chunk: Buffer) => {
      if (log.includes('Server is ready')) return;
      log += chunk.toString();
      const [, bound] =
        /client connections on 127\.0\.0\.1:(\d+)[^]*Server is ready/.exec(log) ?? [];
      if (!bound) return;
      const [webSocketUrl] = /ws:\/\/[\d.:]+/.exec(log) ?? [];
      resolve({ child, port: Number(bound), url: `nats://127.0.0.1:${bound}`, webSocketUrl });
    });
  });
}
