import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

export interface Memory {
  /** The heap and its buffers, after a full collection. */
  liveBytes: number;
  residentBytes: number;
}

setFlagsFromString('--expose-gc');
const collect: () => void = runInNewContext('gc');

export function memory(): Memory {
  // The second frees the buffers that the first found dead.
  collect();
  collect();
  const { heapUsed, arrayBuffers, rss } = process.memoryUsage();
  return { liveBytes: heapUsed + arrayBuffers, residentBytes: rss };
}
