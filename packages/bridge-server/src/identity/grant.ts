import { CLOSE_FULL, CLOSE_REFUSED, type Role } from '@cohabit/envelope-protocol';

/** Spaces in tokens are never empty, so no token can name this one by accident. */
export const DEFAULT_SPACE = '';

export const TOKEN_EXPIRED = 'The token has expired. Get a new one, and connect again.';

/** What a verified token allows. */
export interface Grant {
  /** An agent's id, or an app's name. */
  subject: string;
  role: Role;
  /** Milliseconds since 1970. Absent for an app that local mode admitted. */
  expiresAt?: number;
  readOnly?: boolean;
  apps?: readonly string[];
  documents?: readonly string[];
  space?: string;
}

export type TokenGrant = Grant & { expiresAt: number };

/** Why a peer is not let in. It is told the first 123 bytes of the message, and dials no more. */
export class Refusal extends Error {
  /** Of a token that was verified, and refused all the same. */
  readonly grant: Grant | undefined;
  readonly code: number;
  /** What the log says. */
  detail: string = this.message;

  constructor(
    message: string,
    { grant, code = CLOSE_REFUSED }: { grant?: Grant; code?: number } = {},
  ) {
    super(message);
    this.grant = grant;
    this.code = code;
  }
}

/** A failure that is not the peer's. It dials again, and only the operator learns the cause. */
export class Outage extends Refusal {
  constructor(detail: string) {
    const message =
      'The Bridge cannot check who you are just now. Try again. Its log has the cause.';
    super(message, { code: CLOSE_FULL });
    this.detail = detail;
  }
}

export function identityAndScope(grant: Grant): string {
  const { subject, role, readOnly, apps, documents, space } = grant;
  const scope = [Boolean(readOnly), apps?.toSorted(), documents?.toSorted(), space];
  return JSON.stringify([subject, role, ...scope]);
}
