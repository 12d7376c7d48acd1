import { importFromNeo, serveRemote } from '@cohabit/e2e';
import { startApp, type AppPlan } from './apps.js';

export interface AppProcess {
  start(plan: AppPlan): Promise<void>;
}

// Neo's client expects these of a worker, and a write uses neither.
Object.assign(globalThis, { DOMRect: Object });
if (!globalThis.navigator) Object.assign(globalThis, { navigator: {} });
serveRemote({ start: (plan) => startApp(plan, importFromNeo) } satisfies AppProcess);
