import { ambiguousApp, appNotFound, type AppInfo } from '@cohabit/envelope-protocol';

/** The apps that the Bridge has announced on this connection. */
export class AppDirectory {
  readonly #apps = new Map<string, AppInfo>();
  readonly #readMethods = new Map<string, ReadonlySet<string>>();
  /** The ids and names of apps that were on an earlier connection, and have not been seen since. */
  #missing = new Set<string>();

  list(): AppInfo[] {
    return Array.from(this.#apps.values(), (app) => ({ ...app }));
  }

  add(app: AppInfo): void {
    this.#apps.set(app.id, app);
    this.#missing.delete(app.id);
    this.#missing.delete(app.name);
  }

  remove(id: string): void {
    this.#apps.delete(id);
    this.#readMethods.delete(id);
  }

  isMissing(target: string): boolean {
    return this.#missing.has(target);
  }

  connectionLost(): void {
    this.#missing = new Set(this.list().flatMap(({ id, name }) => [id, name]));
    this.#apps.clear();
    this.#readMethods.clear();
  }

  setReadMethods(id: string, names: readonly string[]): void {
    this.#readMethods.set(id, new Set(names));
  }

  /** A method that its app has not declared counts as a write. */
  isRead(target: string, method: string): boolean {
    const apps = this.matching(target);
    return apps.length > 0 && apps.every(({ id }) => this.#readMethods.get(id)?.has(method));
  }

  /** All that the Bridge may take `target` for. Those with that name come last. */
  matching(target: string): AppInfo[] {
    const byId = this.#apps.get(target);
    const named = [...this.#apps.values()].filter(({ name }) => name === target);
    return byId && byId.name !== target ? [byId, ...named] : named;
  }

  /** For a Bridge that routes by id alone. */
  idOf(target: string): string {
    if (this.#apps.has(target)) return target;
    const [app, ...others] = this.matching(target);
    if (!app) throw appNotFound(target, this.list());
    if (others.length > 0) throw ambiguousApp(target, [app, ...others]);
    return app.id;
  }
}
