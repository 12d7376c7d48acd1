import {
  CohabitError,
  keepNewest,
  type AppInfo,
  type WriteOptions,
} from '@cohabit/envelope-protocol';

const MAX_KEYS = 10_000;
const MAX_APPS = 1024;

/** The app gives these only when it has no outcome for the call's key. */
const REFUSED_AFTER_KEY_CHECK = new Set([
  'conflict',
  'deadlock',
  'invalid_params',
  'unresolvable_target',
]);

/** The reasons that prove that a call did not run. */
const NOT_RUN = new Set([
  ...REFUSED_AFTER_KEY_CHECK,
  'app_not_found',
  'ambiguous_app',
  'forbidden',
  'overloaded',
  'unknown_method',
]);

/** What an app cannot know of this agent: that it called an earlier instance, or on an earlier connection. */
export class WriteMemory {
  /** The names of the apps that have answered on this connection, by id. */
  readonly #called = new Map<string, string>();
  /** The names of apps that hold no record of what this agent saw of them. */
  readonly #lapsed = new Set<string>();
  readonly #keys = new Map<string, { appId: string; at: number; mayHaveRun: number }>();

  noteAnswer({ id, name }: AppInfo): void {
    this.#called.set(id, name);
  }

  appLeft(id: string): void {
    const name = this.#called.get(id);
    this.#called.delete(id);
    if (name !== undefined) this.#lapsed.add(name);
    keepNewest(this.#lapsed, MAX_APPS);
  }

  connectionLost(): void {
    for (const id of this.#called.keys()) this.appLeft(id);
  }

  /** `app` is undefined if this client knows of none, or of several, that `target` could mean. */
  stamp(
    target: string,
    app: AppInfo | undefined,
    asked: WriteOptions,
    pendingReads?: number,
  ): WriteOptions {
    const name = app?.name ?? target;
    const needsRead = this.#lapsed.has(name) || undefined;
    const appId = app && this.#called.has(app.id) ? app.id : undefined;
    const { waitMs, overwrite, idempotencyKey, label } = asked;
    const first = idempotencyKey && this.#keys.get(JSON.stringify([name, idempotencyKey]));
    const firstSent = first ? { appId: first.appId, agoMs: Date.now() - first.at } : undefined;
    return { waitMs, overwrite, idempotencyKey, firstSent, pendingReads, needsRead, appId, label };
  }

  /** Remembers where a key first went, unless the call turns out not to have run. Gives its answer. */
  noteKey(
    target: string,
    app: AppInfo | undefined,
    key: string,
    answer: Promise<unknown>,
  ): Promise<unknown> {
    const entry = JSON.stringify([app?.name ?? target, key]);
    const sent = this.#keys.get(entry) ?? { appId: app?.id ?? '', at: Date.now(), mayHaveRun: 0 };
    sent.mayHaveRun++;
    this.#keys.set(entry, sent);
    keepNewest(this.#keys, MAX_KEYS);
    return answer.catch((error: unknown) => {
      if (!provesNotRun(error)) throw error;
      if (--sent.mayHaveRun === 0) this.#keys.delete(entry);
      else if (!REFUSED_AFTER_KEY_CHECK.has(error.reason)) {
        error.message +=
          ' But an earlier call with this idempotency key may have run: repeat it with the same key to learn that.';
        error.data.mayHaveRun = true;
      }
      throw error;
    });
  }
}

function provesNotRun(error: unknown): error is CohabitError {
  if (!(error instanceof CohabitError) || error.data.notRolledBack) return false;
  return NOT_RUN.has(error.reason) || error.data.mayHaveRun === false;
}
