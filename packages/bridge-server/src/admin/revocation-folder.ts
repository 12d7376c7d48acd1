import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Sanction } from '@cohabit/envelope-protocol';

const FORMAT_VERSION = 1;
const FILE_NAME = /^[\da-f]{32}\.json$/;

/**
 * Revocations on disk, one file for each, so that Bridges which share the folder never overwrite each
 * other. A file's name alone revokes, so one that is damaged or of a later format still does.
 */
export class RevocationFolder {
  readonly path: string;

  constructor(path: string) {
    this.path = resolve(path);
  }

  /** Throws when it cannot tell. */
  has(space: string, id: string): boolean {
    return statSync(this.#fileOf(space, id), { throwIfNoEntry: false }) !== undefined;
  }

  list(space: string): Sanction[] {
    return this.#namesIn(space).map((name) => {
      const file = join(this.#folderOf(space), name);
      try {
        return Sanction.parse(JSON.parse(new TextDecoder().decode(readFileSync(file))));
      } catch {
        return { id: `(damaged: ${name})` };
      }
    });
  }

  count(space: string): number {
    return this.#namesIn(space).length;
  }

  /** False if it was there already. */
  add(space: string, sanction: Sanction): boolean {
    if (this.has(space, sanction.id)) return false;
    mkdirSync(this.#folderOf(space), { recursive: true, mode: 0o700 });
    const text = `${JSON.stringify({ v: FORMAT_VERSION, space, ...sanction })}\n`;
    writeFileSync(this.#fileOf(space, sanction.id), text, { mode: 0o600, flush: true });
    return true;
  }

  /** False if it was not there. */
  delete(space: string, id: string): boolean {
    const wasThere = this.has(space, id);
    rmSync(this.#fileOf(space, id), { force: true });
    return wasThere;
  }

  #namesIn(space: string): string[] {
    const folder = this.#folderOf(space);
    return existsSync(folder) ? readdirSync(folder).filter((name) => FILE_NAME.test(name)) : [];
  }

  #folderOf(space: string): string {
    return join(this.path, hashOf(space));
  }

  #fileOf(space: string, id: string): string {
    return join(this.#folderOf(space), `${hashOf(id)}.json`);
  }
}

/** An id may hold slashes, or differ from another only in case. */
function hashOf(name: string): string {
  return createHash('sha256').update(JSON.stringify(name)).digest('hex').slice(0, 32);
}
