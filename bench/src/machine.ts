import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';

export const MACHINE: string = `Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model}`;

/** So that a run neither needs nor touches the developer's own key. */
export function useScratchHome(): void {
  const home = mkdtempSync(join(tmpdir(), 'cohabit-bench-'));
  process.env.COHABIT_HOME = home;
  delete process.env.COHABIT_TOKEN;
  process.on('exit', () => rmSync(home, { recursive: true }));
}
