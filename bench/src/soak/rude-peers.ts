import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { mintToken } from '@cohabit/agent-client/node';
import { WebSocket } from 'ws';

function dial(url: string, token: string): WebSocket {
  return new WebSocket(`${url}/?role=agent&token=${token}`).on('error', () => {});
}

async function askMuch(url: string, calls: number, size: number): Promise<WebSocket> {
  const socket = dial(url, await mintToken({ subject: 'rude' }));
  await once(socket, 'open');
  const send = (message: object): void =>
    socket.send(JSON.stringify({ target: 'steady', message }));
  send({ id: 'claim', method: 'cohabit.claim', params: { targets: crypto.randomUUID() } });
  for (let id = 0; id < calls; id++) send({ id, method: 'echo', params: { mark: '', size } });
  return socket;
}

async function neverRead(url: string): Promise<void> {
  const socket = await askMuch(url, 1000, 100_000);
  socket.pause();
  // Only a write shows that the other end has gone.
  const probing = setInterval(() => socket.ping(), 100);
  await new Promise((resolve) => socket.on('close', resolve));
  clearInterval(probing);
}

/** Each misbehaves once, and vanishes without a goodbye. */
export const RUDE_PEERS: readonly ((url: string) => Promise<unknown>)[] = [
  async function flooder(url) {
    const socket = await askMuch(url, 10_000, 10);
    await sleep(200);
    socket.terminate();
  },
  // Together they ask for more than the Bridge's heap.
  (url) => Promise.all([url, url, url, url].map(neverRead)),
  (url) => Promise.all(Array.from({ length: 50 }, () => once(dial(url, 'a.b.c'), 'close'))),
  async function silent(url) {
    const port = Number(new URL(url).port);
    for (let n = 0; n < 50; n++)
      connect(port, '127.0.0.1')
        .on('error', () => {})
        .resume();
  },
];
