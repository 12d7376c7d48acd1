import { MAX_LATENCY_MS } from './network.js';

export type Rule =
  | 'one answer'
  | 'own answer'
  | 'settles'
  | 'runs once'
  | 'refused means not run'
  | 'given up means not started'
  | 'one writer at a time'
  | 'no orphaned lock'
  | 'recovers'
  | 'leaves nothing';

export class Violation extends Error {
  readonly rule: Rule;

  constructor(rule: Rule, details: unknown) {
    super(`${rule}: ${JSON.stringify(details)}`);
    this.rule = rule;
  }
}

/** One call. `job` is the same for the repeats of a write under one idempotency key. */
export interface Attempt {
  readonly job: string;
  readonly agentId: string;
  readonly isWrite: boolean;
  /** When its caller stops waiting at the latest. */
  readonly deadline: number;
  /** Whether its caller is still there to hear the outcome. */
  isAwaited(): boolean;
  outcome?: { at: number; reason: string; mayHaveRun?: boolean; result?: unknown };
}

const NOT_RUN = new Set(['app_not_found', 'ambiguous_app', 'conflict', 'deadlock', 'overloaded']);
/** A clock is known only to within the way that its reading took. */
const SLACK_MS = 2 * MAX_LATENCY_MS + 2;

/** What the callers were told beside what the handlers did. */
export class Ledger {
  readonly #attempts = new Map<string, Attempt[]>();
  readonly #starts = new Map<string, number[]>();
  readonly #applied = new Set<string>();
  readonly #violations: Violation[] = [];
  readonly #tally: Record<string, number>;

  constructor(tally: Record<string, number>) {
    this.#tally = tally;
  }

  count(what: string) {
    this.#tally[what] = (this.#tally[what] ?? 0) + 1;
  }

  /** Not thrown here, where the product could catch it. */
  require(isKept: boolean, rule: Rule, details: unknown) {
    if (!isKept) this.#violations.push(new Violation(rule, details));
  }

  called(attempt: Attempt) {
    this.#attempts.set(attempt.job, [...(this.#attempts.get(attempt.job) ?? []), attempt]);
  }

  settled(attempt: Attempt, outcome: NonNullable<Attempt['outcome']>) {
    const { job, agentId } = attempt;
    this.require(!attempt.outcome, 'one answer', attempt);
    attempt.outcome = outcome;
    this.count(outcome.reason);
    if (outcome.reason !== 'ok') return;
    const isOwn = JSON.stringify(outcome.result) === JSON.stringify({ job, agentId });
    this.require(isOwn, 'own answer', attempt);
    this.require(!attempt.isWrite || this.#applied.has(job), 'runs once', attempt);
  }

  started(job: string, at: number) {
    this.#starts.set(job, [...(this.#starts.get(job) ?? []), at]);
  }

  applied(job: string) {
    this.require(!this.#applied.has(job), 'runs once', job);
    this.#applied.add(job);
    this.count('applied');
  }

  /** For when all is calm. Throws the first violation. */
  audit() {
    for (const [job, attempts] of this.#attempts) {
      const starts = this.#starts.get(job) ?? [];
      const details = { attempts, starts };
      const isSettled = (attempt: Attempt) => attempt.outcome || !attempt.isAwaited();
      this.require(attempts.every(isSettled), 'settles', details);
      const mayHaveRun = attempts.filter(
        ({ outcome }) => !outcome || (outcome.mayHaveRun ?? !NOT_RUN.has(outcome.reason)),
      );
      this.require(starts.length <= mayHaveRun.length, 'refused means not run', details);
      const lastWanted = Math.max(...attempts.map(wantedUntil));
      const isInTime = starts.every((at) => at <= lastWanted + SLACK_MS);
      this.require(isInTime, 'given up means not started', details);
    }
    const [first] = this.#violations;
    if (first) throw first;
  }
}

function wantedUntil({ deadline, outcome }: Attempt) {
  return outcome?.reason === 'app_unresponsive' ? Math.min(deadline, outcome.at) : deadline;
}
