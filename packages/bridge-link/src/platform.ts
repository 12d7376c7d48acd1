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
  /** Where a platform tells of part of a frame. */
  onBytes(): void;
  onText(text: string): void;
  /** Comes exactly once, also when the socket never opened. */
  onClose(code: number, reason: string): void;
}

/** Whether a dial could succeed, where one that fails has a price. */
export type IsWorthDialling = (url: URL, failedDials: number) => Promise<boolean>;

/** What else than a missing Bridge may have made a dial fail, as sentences to append. */
export type OtherCauses = (url: URL) => string;

export type OpenSocket = (url: URL, token: string | undefined, events: SocketEvents) => Socket;
