import type { Duplex } from 'node:stream';
import { BATCH_SEPARATOR } from '@cohabit/envelope-protocol';
import { WebSocket } from 'ws';
import { byteLengthOf, type JsonText } from './json/splice.js';

/** More is written at once, so that the stream knows how much waits. */
const MOST_GATHERED_BYTES = 64 * 1024;
/** By RFC 6455: a final frame of text, and the marks of a length of two bytes and of eight. */
const [WHOLE_TEXT, SHORT_LENGTH, LONG_LENGTH] = [0x81, 126, 127];

const SEPARATOR = BATCH_SEPARATOR.charCodeAt(0);
/** In a longer batch, the rest counts as one message, which is malformed. */
const MOST_IN_BATCH = 256;

const due: GatheringSocket[] = [];

interface Message {
  readonly text: JsonText;
  readonly bytes: number;
}

function flushAll(): void {
  for (const socket of due.splice(0)) socket.flush();
}

/**
 * Writes the frames of one turn of the event loop as one buffer. `send` of `ws` would hand the stream
 * two pieces for each, which costs more than all the rest of a call.
 */
export class GatheringSocket extends WebSocket {
  stream: Duplex | undefined;
  /** Undefined unless the other end takes batches. */
  maxBatchBytes: number | undefined;
  #frames: Message[] = [];
  #bytes = 0;

  gather(text: JsonText): void {
    if (this.readyState !== this.OPEN) return;
    const bytes = byteLengthOf(text);
    if (bytes > MOST_GATHERED_BYTES) this.flush();
    if (this.#frames.push({ text, bytes }) === 1 && due.push(this) === 1) setImmediate(flushAll);
    this.#bytes += (this.maxBatchBytes ? 1 : headerLengthOf(bytes)) + bytes;
    if (this.#bytes > MOST_GATHERED_BYTES) this.flush();
  }

  flush(): void {
    if (this.#bytes === 0) return;
    const buffer = (this.maxBatchBytes ? asBatch : asFrames)(this.#frames, this.#bytes);
    this.#frames = [];
    this.#bytes = 0;
    if (this.stream?.writable) this.stream.write(buffer);
  }

  messagesIn(frame: Buffer): Buffer[] {
    const messages: Buffer[] = [];
    let start = 0;
    while (frame.length <= (this.maxBatchBytes ?? 0) && messages.length < MOST_IN_BATCH - 1) {
      const end = frame.indexOf(SEPARATOR, start);
      if (end < 0) break;
      messages.push(frame.subarray(start, end));
      start = end + 1;
    }
    messages.push(start === 0 ? frame : frame.subarray(start));
    return messages;
  }

  /** Its answer must show that all before it was read. */
  override ping(data: string): void {
    this.flush();
    super.ping(data);
  }

  /** `ws` calls it too, at a goodbye or a bad frame. */
  override close(code?: number, reason?: string | Buffer): void {
    this.flush();
    super.close(code, reason);
  }
}

function asFrames(messages: readonly Message[], length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  let at = 0;
  for (const { text, bytes } of messages)
    at = writeText(buffer, writeHeader(buffer, at, bytes), text);
  return buffer;
}

/** `length` counts a separator for each, which is one too many. */
function asBatch(messages: readonly Message[], length: number): Buffer {
  const buffer = Buffer.allocUnsafe(headerLengthOf(length - 1) + length - 1);
  let at = writeHeader(buffer, 0, length - 1);
  for (const { text } of messages) {
    at = writeText(buffer, at, text);
    if (at < buffer.length) buffer[at++] = SEPARATOR;
  }
  return buffer;
}

function headerLengthOf(bytes: number): number {
  return bytes < SHORT_LENGTH ? 2 : bytes <= 0xffff ? 4 : 10;
}

function writeHeader(buffer: Buffer, at: number, bytes: number): number {
  const length = headerLengthOf(bytes);
  buffer[at] = WHOLE_TEXT;
  buffer[at + 1] = length === 2 ? bytes : length === 4 ? SHORT_LENGTH : LONG_LENGTH;
  if (length === 4) buffer.writeUInt16BE(bytes, at + 2);
  if (length === 10) buffer.writeBigUInt64BE(BigInt(bytes), at + 2);
  return at + length;
}

function writeText(buffer: Buffer, start: number, text: JsonText): number {
  if (typeof text === 'string') return start + buffer.write(text, start);
  let at = start + buffer.write(text.before, start);
  at += text.bytes.copy(buffer, at, text.start, text.end);
  for (let n = 0; n < text.after.length; n++) buffer[at++] = text.after.charCodeAt(n);
  return at;
}
