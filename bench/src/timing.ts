import { interleaved, timeCalls } from './measure.js';
import { duration, figure, printRow, startTable } from './table.js';

export function startTimings(title: string): void {
  startTable(title, ['Work', 'Calls/s', 'p50']);
}

/** One row, for work that has no peer beside it. */
export async function printTiming(work: string, call: () => unknown, inFlight = 1): Promise<void> {
  const callers = Array.from({ length: inFlight }, () => call);
  for (const median of await interleaved([() => timeCalls(callers)])) {
    printRow([work, figure(median('perSecond')), duration(median('p50Ms'))]);
  }
}
