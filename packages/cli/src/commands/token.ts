import { loadLocalKey, mintToken } from '@cohabit/agent-client/node';
import type { Role } from '@cohabit/envelope-protocol';
import { UsageError } from '../failure.js';
import { printLines } from '../output.js';

export interface TokenFlags {
  ttl?: number;
  readOnly?: boolean;
  app?: string[];
  document?: string[];
  space?: string;
  role?: Role;
}

export async function token(subject: string, flags: TokenFlags): Promise<void> {
  const { ttl: ttlMs, readOnly, app: apps, document: documents, space, role } = flags;
  if (role === 'app' && (readOnly || apps)) {
    throw new UsageError(
      "--read-only and --app narrow an agent's token. Drop them, or --role app.",
    );
  }
  printLines([await mintToken({ subject, role, ttlMs, readOnly, apps, documents, space })]);
}

export function publicKey(): void {
  process.stdout.write(loadLocalKey().publicKey.export({ type: 'spki', format: 'pem' }));
}
