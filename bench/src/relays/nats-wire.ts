import { batchingSocket, FRAMES_PER_WRITE } from './batching-socket.js';
import type { Wire } from './wires.js';

type Publish = (subjects: string, payload: string) => void;

/** Turns the stream, which NATS cuts anywhere, into its lines. A `MSG` comes once its payload has passed. */
function lineReader(onLine: (words: string[]) => void): (data: Buffer) => void {
  let line = '';
  let message: string[] = [];
  let unread = 0;
  return (data) => {
    for (let at = 0; at < data.length;) {
      if (unread > 0) {
        const skipped = Math.min(unread, data.length - at);
        at += skipped;
        if ((unread -= skipped) === 0) onLine(message);
        continue;
      }
      const end = data.indexOf(10, at) + 1;
      line += data.toString('latin1', at, (at = end || data.length));
      if (!end) return;
      const words = line.trimEnd().split(' ');
      line = '';
      if (words[0] === 'MSG') unread = Number((message = words).at(-1)) + 2;
      else onLine(words);
    }
  };
}

/** Like its own clients, it puts many messages into one frame. */
async function subscribe(
  url: string,
  subject: string,
  onMessage: (subject: string, replyTo: string, publish: Publish) => void,
) {
  const batch: string[] = [];
  const flush = (): void => {
    if (batch.length > 0) socket.send(batch.splice(0).join(''));
  };
  const publish: Publish = (subjects, payload) => {
    const size = batch.push(`PUB ${subjects} ${Buffer.byteLength(payload)}\r\n${payload}\r\n`);
    if (size === 1) process.nextTick(flush);
    if (size === FRAMES_PER_WRITE) flush();
  };
  let subscribed: (() => void) | undefined;
  const socket = await batchingSocket(
    url,
    lineReader(([kind, to = '', , replyTo = '']) => {
      if (kind === 'MSG') onMessage(to, replyTo, publish);
      else if (kind === 'PING') socket.send('PONG\r\n');
      else if (kind === 'PONG') subscribed?.();
    }),
  );
  socket.send(`CONNECT {"verbose":false}\r\nSUB ${subject} 1\r\nPING\r\n`);
  await new Promise<void>((resolve) => (subscribed = resolve));
  return { ...socket, publish };
}

const idIn = (subject: string): number => Number(subject.slice(subject.lastIndexOf('.') + 1));

/** Request and reply. The server reads no payload, and knows no caller. */
export const NATS_WIRE: Wire = {
  app: (url, respond) =>
    subscribe(url, 'bench', (_to, replyTo, publish) => publish(replyTo, respond(idIn(replyTo)))),
  async agent(url, agentId, onAnswer) {
    const socket = await subscribe(url, `${agentId}.*`, (to) => onAnswer(idIn(to), true));
    return { ...socket, call: (id, frame) => socket.publish(`bench ${agentId}.${id}`, frame) };
  },
};
