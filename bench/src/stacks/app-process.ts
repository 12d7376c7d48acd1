import { importFromNeo, serveRemote } from '@cohabit/e2e';
import { startApp, type AppPlan } from './apps.js';

export interface AppProcess {
  start(plan: AppPlan): Promise<void>;
}

// Neo's client expects this of a worker, and a write does not use it.
Object.assign(globalThis, { DOMRect: Object });
serveRemote({ start: (plan) => startApp(plan, importFromNeo) } satisfies AppProcess);
