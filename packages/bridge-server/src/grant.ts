import type { Role } from '@cohabit/envelope-protocol';

/** Spaces in tokens are never empty, so no token can name this one by accident. */
export const DEFAULT_SPACE = '';

/** What a verified token allows. */
export interface Grant {
  /** An agent's id, or an app's name. */
  subject: string;
  role: Role;
  /** Milliseconds since 1970. Absent for an app that local mode admitted. */
  expiresAt?: number;
  readOnly?: boolean;
  apps?: readonly string[];
  space?: string;
}

/** Why a peer is not let in. The message must fit the 123 bytes of a close frame. */
export class Refusal extends Error {
  /** Of a token that was verified, and refused all the same. */
  readonly grant: Grant | undefined;

  constructor(message: string, grant?: Grant) {
    super(message);
    this.grant = grant;
  }
}

function identityAndScope({ subject, role, readOnly, apps, space }: Grant): string {
  return JSON.stringify([subject, role, Boolean(readOnly), apps?.toSorted(), space]);
}

export function grantsTheSame(one: Grant, other: Grant): boolean {
  return identityAndScope(one) === identityAndScope(other);
}
