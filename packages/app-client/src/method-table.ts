import {
  CohabitError,
  DESCRIBE,
  excerpt,
  listed,
  quoted,
  RESERVED_PREFIX,
} from '@cohabit/envelope-protocol';
import { closest } from 'fastest-levenshtein';
import type { BuiltIn } from './built-ins.js';
import type { Method } from './method.js';

/** The methods that agents may call, by name. */
export class MethodTable {
  readonly builtIn = new Map<string, BuiltIn>();
  readonly #registered = new Map<string, Method>();
  readonly #onChange: () => void;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  /** Adds all or none. The returned function leaves alone a method that was replaced since. */
  register(methods: Record<string, Method>): () => void {
    // Copies, so that registering one object twice still makes two registrations.
    const entries = Object.entries(methods).map(([name, method]) => [name, { ...method }] as const);
    for (const [name, method] of entries) assertUsable(name, method);
    for (const [name, method] of entries) this.#registered.set(name, method);
    this.#onChange();
    return () => {
      for (const [name, method] of entries) {
        if (this.#registered.get(name) === method) this.#registered.delete(name);
      }
      this.#onChange();
    };
  }

  /** Throws `unknown_method`. */
  get(name: string): Method | BuiltIn {
    const method = this.#find(name);
    if (!method) throw this.#unknown(name);
    return method;
  }

  isRead(name: string): boolean {
    return this.#find(name)?.kind === 'read';
  }

  /** For a read-only call to anything that is not a read. */
  refusalAsReadOnly(name: string): CohabitError {
    if (!this.#find(name)) return this.#unknown(name);
    const message = `${name} is a write, and this call is read-only. Nothing was changed. Call only reads, or ask for a token that may write.`;
    return new CohabitError('forbidden', message);
  }

  registered(): [string, Method][] {
    return [...this.#registered];
  }

  /** Whether an agent could do anything about a write that needs a read first. */
  hasReads(): boolean {
    return [...this.#registered.values()].some(({ kind }) => kind === 'read');
  }

  /** For a stale write, where a read without a target may not be enough. */
  adviceOnReads(): string {
    const reads = [...this.#registered].filter(([, { kind }]) => kind === 'read');
    const targeted = reads.flatMap(([name, { target }]) =>
      target && target !== 'none' ? name : [],
    );
    if (targeted.length === 0 || reads.every(([, { target }]) => target)) return '';
    return ` If you last read it with ${listed(targeted, 5)}, no other read counts.`;
  }

  readNames(): string[] {
    return [...this.builtIn, ...this.#registered].flatMap(([name, { kind }]) =>
      kind === 'read' ? name : [],
    );
  }

  #find(name: string): Method | BuiltIn | undefined {
    return this.#registered.get(name) ?? this.builtIn.get(name);
  }

  #unknown(name: string): CohabitError {
    const names = [...this.#registered.keys()];
    const nearest = this.builtIn.has(RESERVED_PREFIX + name)
      ? RESERVED_PREFIX + name
      : closest(excerpt(name), [...names, ...this.builtIn.keys()]);
    const choices =
      names.length > 0 ? `The app has: ${listed(names)}.` : 'The app has no methods yet.';
    return new CohabitError(
      'unknown_method',
      `There is no method ${quoted(name)}; the nearest is ${quoted(nearest)}. ${choices} Call ${DESCRIBE} for their params.`,
      { nearest },
    );
  }
}

/** Plain JavaScript gets no help from the types, and a write without a target must not run unguarded. */
function assertUsable(name: string, method: Method): void {
  const problem = problemOf(name, method);
  if (problem) throw new TypeError(`Cannot register the method ${quoted(name)}: ${problem}`);
}

function problemOf(name: string, method: Method): string | undefined {
  if (name === '') return 'give it a name.';
  if (name.startsWith(RESERVED_PREFIX))
    return `names that start with "${RESERVED_PREFIX}" are reserved.`;
  if (typeof method.run !== 'function') return 'it needs a "run" function.';
  if (method.input !== undefined && !method.input['~standard']) {
    return '"input" must be a Standard Schema, such as z.object({…}). Plain JSON Schema goes in "inputSchema".';
  }
  const [misplaced] = Object.entries(method).find(([, value]) => value?.['~standard']) ?? [];
  if (misplaced && !method.input) {
    return `the schema in ${quoted(misplaced)} would check nothing. Params are checked by "input".`;
  }
  if (method.kind !== 'read' && method.kind !== 'write')
    return `its "kind" must be 'read' or 'write'.`;
  const { kind, target = kind === 'read' ? 'all' : undefined } = method;
  if (typeof target !== 'function' && target !== 'all' && target !== 'none')
    return `a ${kind} needs a "target": a function from params to node ids, 'all', or 'none'.`;
  if (kind === 'read') return undefined;
  if ('undo' in method && !method.prepareUndo)
    return '"undo" would never be called. Give "prepareUndo", which returns the function that undoes.';
  const hooks = [typeof method.prepareUndo, typeof method.creates];
  if (hooks.every((type) => type === 'undefined' || type === 'function')) return undefined;
  return '"prepareUndo" and "creates" must be functions.';
}
