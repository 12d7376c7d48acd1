import type { IncomingMessage } from 'node:http';
import {
  bareToken,
  bearerOf,
  DialQuery,
  matches,
  MAX_NAME_LENGTH,
  Name,
} from '@cohabit/envelope-protocol';
import type { AppDial } from './app-socket.js';
import { Refusal, type Grant } from './grant.js';
import type { LocalMode } from './local-mode.js';
import type { Dial } from './peer.js';
import type { TokenVerifier } from './token-verifier.js';

/** Neo.mjs also dials as `test`, which gets the same check as any agent. */
const CALLER_ROLES = new Set(['agent', 'admin', 'test']);

export type Admitted =
  | { as: 'agent'; grant: Grant; dial: Dial }
  | { as: 'app'; grant: Grant; dial: AppDial };

/** Decides from an upgrade request who is dialling. Rejects with a `Refusal`. */
export async function admit(
  request: IncomingMessage,
  verifier: TokenVerifier,
  localMode: LocalMode | undefined,
): Promise<Admitted> {
  const search = new URLSearchParams(/\?(.*)/.exec(request.url ?? '')?.[1]);
  const query = DialQuery.parse(Object.fromEntries(search));
  const token =
    bearerOf(request.headers.authorization) ?? (bareToken(query.token ?? '') || undefined);
  const answersHeartbeats = query.answersHeartbeats === 'true';
  const role = query.role?.toLowerCase() || 'app';

  if (CALLER_ROLES.has(role)) {
    if (!token) {
      throw new Refusal(
        'An agent needs a token. Mint one with "cohabit token ID", and send it as "Authorization: Bearer".',
      );
    }
    const grant = await verifier.verify(token);
    if (grant.role === 'app')
      throw new Refusal('This is an app token. Mint one with the role "agent".', grant);
    return { as: 'agent', grant, dial: { answersHeartbeats } };
  }
  if (role !== 'app')
    throw new Refusal('Unknown role. Dial with role=agent, or with no role as an app.');

  const id = query.appWorkerId || query.id;
  if (!matches(Name, id)) {
    throw new Refusal(
      `An app dials with ?appWorkerId=ID of 1 to ${MAX_NAME_LENGTH} characters. An agent dials with ?role=agent.`,
    );
  }
  const grant = token
    ? await appGrant(token, verifier)
    : localGrant(request, query.appName || id, localMode);
  const dial: AppDial = {
    id,
    // An instance key outlives token renewals. Without one, the token itself is the proof.
    credential: JSON.stringify([
      request.headers.origin,
      token && grant.subject,
      query.instanceKey ?? token,
    ]),
    tracksWriters: Boolean(query.instanceKey),
    enforcesReadOnly: query.enforcesReadOnly === 'true',
    answersHeartbeats,
  };
  return { as: 'app', grant, dial };
}

async function appGrant(token: string, verifier: TokenVerifier): Promise<Grant> {
  const grant = await verifier.verify(token);
  if (grant.role === 'app') return grant;
  throw new Refusal(
    `This is an ${grant.role} token. An app needs: cohabit token NAME --role app`,
    grant,
  );
}

function localGrant(
  request: IncomingMessage,
  name: string,
  localMode: LocalMode | undefined,
): Grant {
  if (!localMode) {
    throw new Refusal(
      'This Bridge is not in local mode, so an app needs a token: cohabit token NAME --role app',
    );
  }
  localMode.assertLocal(request);
  if (name.length > MAX_NAME_LENGTH) {
    throw new Refusal(`An app's name has at most ${MAX_NAME_LENGTH} characters. Shorten it.`);
  }
  return { subject: name, role: 'app' };
}
