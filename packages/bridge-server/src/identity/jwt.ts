import type { KeyObject } from 'node:crypto';
import { quoted, TokenClaims } from '@cohabit/envelope-protocol';
import type { CryptoKey, JWTVerifyGetKey } from 'jose';
import * as errors from 'jose/errors';
import { jwtVerify } from 'jose/jwt/verify';
import { Refusal, TOKEN_EXPIRED, type TokenGrant } from './grant.js';

export interface JwtRules {
  algorithms: string[];
  audience: string;
  /** Gives the rule that the issuer breaks, if it does. */
  checkIssuer?(issuer: string | undefined): string | undefined;
}

/** Undefined when another key may have signed it. Rejects with a `Refusal`, or with what `key` threw. */
export async function verifyJwt(
  token: string,
  key: KeyObject | CryptoKey | JWTVerifyGetKey,
  rules: JwtRules,
): Promise<TokenGrant | undefined> {
  const { algorithms, audience } = rules;
  const getKey = typeof key === 'function' ? key : () => key;
  try {
    const { payload } = await jwtVerify(token, getKey, { algorithms, audience });
    const broken = rules.checkIssuer?.(payload.iss);
    if (broken) throw badClaim('iss', broken);
    return grantOf(payload);
  } catch (error) {
    if (error instanceof errors.JWSSignatureVerificationFailed) return undefined;
    if (error instanceof errors.JOSEAlgNotAllowed) return undefined;
    if (error instanceof errors.JWTExpired) {
      // What another issuer signed names nobody here.
      const isOurs = !rules.checkIssuer?.(error.payload.iss);
      throw new Refusal(TOKEN_EXPIRED, { grant: isOurs ? grantOf(error.payload) : undefined });
    }
    if (error instanceof errors.JWTClaimValidationFailed)
      throw badClaim(
        error.claim,
        error.claim === 'aud' ? `must be ${quoted(audience)}` : undefined,
      );
    throw error;
  }
}

function grantOf(payload: unknown): TokenGrant {
  const claims = TokenClaims.safeParse(payload);
  if (!claims.success) throw badClaim(claims.error.issues[0]?.path[0]);
  const { sub, role, exp, readOnly, apps, documents, space } = claims.data;
  return { subject: sub, role, expiresAt: exp * 1000, readOnly, apps, documents, space };
}

function badClaim(claim: PropertyKey | undefined, rule = 'is missing or not valid'): Refusal {
  return new Refusal(`The token's "${String(claim)}" claim ${rule}. Mint it again.`);
}
