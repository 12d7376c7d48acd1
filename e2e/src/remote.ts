import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { createBirpc, type BirpcReturn } from 'birpc';

export interface Remote<Api extends object> {
  api: BirpcReturn<Api>;
  kill: () => Promise<void>;
  /** Resolves, with the end of its log, if it ends other than by `kill`. */
  crashed: Promise<string>;
}

/** Runs a script that calls `serveRemote` in a process of its own. */
export async function forkRemote<Api extends object>(
  script: URL,
  env: NodeJS.ProcessEnv = {},
): Promise<Remote<Api>> {
  const child = fork(script, { env: { ...process.env, ...env }, execArgv: [], silent: true });
  let log = '';
  child.stdout?.resume();
  child.stderr?.on('data', (chunk: Buffer) => (log = (log + chunk.toString()).slice(-4000)));
  await new Promise((resolve, reject) => {
    child.once('message', resolve);
    child.once('close', () => reject(new Error(`${script.href} did not start:\n${log}`)));
  });
  const api = createBirpc<Api>(
    {},
    { post: (data) => child.send(data), on: (listener) => void child.on('message', listener) },
  );
  const crashed = new Promise<string>((resolve) =>
    child.once('close', () => child.killed || resolve(log)),
  );
  return { api, kill: () => stop(child, 'SIGKILL'), crashed };
}

export function serveRemote(api: object): void {
  createBirpc(api, {
    // An Error's message is not enumerable, and would be lost on the way.
    post: (data) => process.send?.({ ...data, e: data.e && { message: data.e.message } }),
    on: (listener) => void process.on('message', listener),
  });
  process.on('disconnect', () => process.exit());
  process.send?.('ready');
}

export async function stop(child: ChildProcess, signal: NodeJS.Signals): Promise<void> {
  if (child.kill(signal)) await once(child, 'exit');
}
