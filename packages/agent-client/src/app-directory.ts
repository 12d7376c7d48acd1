import { ambiguousApp, appNotFound, type AppInfo } from '@cohabit/envelope-protocol';

/** The apps that the Bridge has announced on this connection. */
export class AppDirectory {
  readonly #apps = new Map<string, AppInfo>();
  readonly #readMethods = new Map<string, ReadonlySet<string>>();

  list(): AppInfo[] {
    return Array.from(this.#apps.values(), (app) => ({ ...app }));
  }

  add(app: AppInfo): void {
    this.#apps.set(app.id, app);
  }

  remove(id: string): void {
    this.#apps.delete(id);
    this.#readMethods.delete(id);
  }

  clear(): void {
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

  matching(target: string): AppInfo[] {
    const byId = this.#apps.get(target);
    return byId ? [byId] : [...this.#apps.values()].filter(({ name }) => name === target);
  }

  /** For a Bridge that routes by id alone. */
  idOf(target: string): string {
    const [app, ...others] = this.matching(target);
    if (!app) throw appNotFound(target, this.list());
    if (others.length > 0) throw ambiguousApp(target, [app, ...others]);
    return app.id;
  }
}
