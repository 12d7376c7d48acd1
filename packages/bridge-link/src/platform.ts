export interface Socket {
  send(text: string): void;
  /** For a socket that gathers frames until the current task ends. */
  flush?(): void;
  /** False as soon as either side has begun to close. */
  isOpen(): boolean;
  close(): void;
}

/** Each event comes in a turn of its own, after the promises of the one before have run. */
export interface SocketEvents {
  onOpen(): void;
  onText(text: string): void;
  /** Comes exactly once, also when the socket never opened. */
  onClose(code: number, reason: string): void;
}

export type OpenSocket = (url: URL, token: string | undefined, events: SocketEvents) => Socket;
