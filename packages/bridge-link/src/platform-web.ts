import type { OpenSocket } from './platform.js';

export const environment: Readonly<Record<string, string | undefined>> = {};

export const openSocket: OpenSocket = (url, token, events) => {
  // A page can set no header on a WebSocket.
  if (token) url.searchParams.set('token', token);
  const socket = new WebSocket(url);
  socket.addEventListener('open', () => events.onOpen());
  socket.addEventListener('message', ({ data }) => events.onText(String(data)));
  socket.addEventListener('close', ({ code, reason }) => events.onClose(code, reason));
  return {
    send: (text) => socket.send(text),
    isOpen: () => socket.readyState === socket.OPEN,
    close: () => socket.close(),
  };
};
