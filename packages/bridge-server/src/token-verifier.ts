import { createPublicKey, KeyObject, verify } from 'node:crypto';
import {
  isNeoToken,
  NeoTokenClaims,
  readKey,
  TOKEN_ALGORITHM,
  TOKEN_AUDIENCE,
  TokenClaims,
} from '@cohabit/envelope-protocol';
import * as errors from 'jose/errors';
import { jwtVerify } from 'jose/jwt/verify';
import type { Revocations } from './admin/revocations.js';
import { Refusal, type Grant } from './grant.js';

/** An Ed25519 public key: SPKI PEM text, or a key object. */
export type PublicKey = string | KeyObject;

export const TOKEN_EXPIRED = 'The token has expired. Get a new one, and connect again.';
const NOT_A_TOKEN =
  'The token is not an EdDSA JWT. Mint one with "cohabit token", and pass all of it.';
const FOREIGN_KEY =
  'The token is not signed by a key that this Bridge trusts. Check COHABIT_HOME, or its --public-key.';

export class TokenVerifier {
  readonly #keys: KeyObject[];
  readonly #revocations: Revocations;

  constructor(keys: readonly PublicKey[], revocations: Revocations) {
    this.#revocations = revocations;
    if (keys.length === 0) {
      throw new TypeError('A Bridge needs a publicKey, since every agent must present a token.');
    }
    this.#keys = keys.map(ed25519PublicKey);
  }

  /** Rejects with a `Refusal`. */
  async verify(token: string): Promise<Grant> {
    for (const key of this.#keys) {
      const grant = isNeoToken(token) ? verifyNeoToken(token, key) : await verifyJwt(token, key);
      if (!grant) continue;
      if (grant.expiresAt <= Date.now()) throw new Refusal(TOKEN_EXPIRED, grant);
      // Last, with no I/O between this and admission in which a revocation could come.
      this.#revocations.assertAdmissible(grant);
      return grant;
    }
    throw new Refusal(FOREIGN_KEY);
  }
}

type TokenGrant = Grant & { expiresAt: number };

/** Undefined when another key may have signed it. */
async function verifyJwt(token: string, key: KeyObject): Promise<TokenGrant | undefined> {
  let payload: unknown;
  try {
    const algorithms = [TOKEN_ALGORITHM, 'Ed25519'];
    ({ payload } = await jwtVerify(token, key, { algorithms, audience: TOKEN_AUDIENCE }));
  } catch (error) {
    if (error instanceof errors.JWSSignatureVerificationFailed) return undefined;
    if (error instanceof errors.JWTExpired)
      throw new Refusal(TOKEN_EXPIRED, grantOf(error.payload));
    if (error instanceof errors.JWTClaimValidationFailed) throw badClaim(error.claim);
    throw new Refusal(NOT_A_TOKEN);
  }
  return grantOf(payload);
}

function grantOf(payload: unknown): TokenGrant {
  const claims = TokenClaims.safeParse(payload);
  if (!claims.success) throw badClaim(claims.error.issues[0]?.path[0]);
  const { sub, role, exp, readOnly, apps, space } = claims.data;
  return { subject: sub, role, expiresAt: exp * 1000, readOnly, apps, space };
}

function verifyNeoToken(token: string, key: KeyObject): TokenGrant | undefined {
  const [payload, signature] = token.split('.').map((part) => Buffer.from(part, 'base64url'));
  if (!payload || !signature || !verify(null, payload, key, signature)) return undefined;
  try {
    const { agentId, expiresAt } = NeoTokenClaims.parse(JSON.parse(payload.toString()));
    return { subject: agentId, role: 'agent', expiresAt };
  } catch {
    throw new Refusal('A Neo.mjs token needs "agentId" and "expiresAt". Mint it again.');
  }
}

function badClaim(claim: PropertyKey | undefined): Refusal {
  const rule = claim === 'aud' ? `must be "${TOKEN_AUDIENCE}"` : 'is missing or not valid';
  return new Refusal(`The token's "${String(claim)}" claim ${rule}. Mint it again.`);
}

/** Throws a `TypeError` that names what is wrong with it. */
export function ed25519PublicKey(given: PublicKey): KeyObject {
  const key =
    given instanceof KeyObject && given.type === 'public'
      ? given
      : readKey('The public key', given, createPublicKey);
  if (key.asymmetricKeyType !== 'ed25519') {
    throw new TypeError(`The public key is ${key.asymmetricKeyType}. Give an Ed25519 key.`);
  }
  return key;
}
