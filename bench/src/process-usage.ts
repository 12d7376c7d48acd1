import { readdirSync, readFileSync } from 'node:fs';

// For a process that cannot be asked. Only Linux has these files.

/** The time that its threads have run. */
export function cpuMicrosecondsOf(pid: number | undefined): number {
  const ofThread = (thread: string): number =>
    Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8')) / 1000;
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + ofThread(thread), 0);
}

export function residentBytesOf(pid: number | undefined): number {
  return 1024 * Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
}
