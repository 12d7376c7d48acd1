import {
  CLOSE_DROPPED,
  CLOSE_REFUSED,
  CohabitError,
  excerpt,
  FORCE_RELEASE,
  ForceReleaseParams,
  matches,
  MAX_NAME_LENGTH,
  REVOKED,
  type JsonRpcCall,
  type AdminMethod,
  type AdminOutcome,
  type AdminParams,
  type AdminResult,
  type BridgeStatus,
  type Sanction,
} from '@cohabit/envelope-protocol';
import type { AgentSession } from '../agent-session.js';

const MAX_LISTED = 1000;

type Actions = {
  [Method in AdminMethod]: (
    admin: AgentSession,
    params: AdminParams<Method>,
  ) => AdminResult<Method>;
};

/** What an admin can do at the Bridge. Each reaches only the admin's own space. */
export const ACTIONS: Actions = {
  status,

  watch(admin) {
    report(admin, 'watch', '');
    admin.commons.records.watch(admin);
    return null;
  },

  pause(admin, { id }) {
    const { pauses } = admin.commons;
    const changed = pauses.add(admin.space.name, sanctionOn(id, admin, pauses));
    const sessions = admin.space.sessionsOf(id);
    report(admin, 'pause', id);
    for (const session of sessions) session.pause();
    return { changed, connections: sessions.length };
  },

  resume(admin, { id }) {
    const changed = admin.commons.pauses.delete(admin.space.name, id);
    const sessions = admin.space.sessionsOf(id);
    report(admin, 'resume', id);
    for (const session of sessions) session.isPaused = false;
    return { changed, connections: sessions.length };
  },

  revoke(admin, { id }) {
    const { space, commons } = admin;
    const { revocations } = commons;
    const sanction = sanctionOn(id, admin, revocations);
    const peers = space.tokenHolders().filter(({ grant }) => grant.subject === id);
    report(admin, 'revoke', id);
    for (const peer of peers) peer.expel(CLOSE_REFUSED, REVOKED);
    const changed = revocations.add(space.name, sanction);
    return { changed, connections: peers.length, isStored: revocations.areStored };
  },

  lift(admin, { id }) {
    const changed = admin.commons.revocations.delete(admin.space.name, id);
    report(admin, 'lift', id);
    return { changed, connections: 0 };
  },

  disconnect(admin, { id, sessionId }): AdminOutcome {
    const sessions = admin.space
      .sessionsOf(id)
      .filter(
        (session) => session !== admin && session.sessionId === (sessionId ?? session.sessionId),
      );
    report(admin, 'disconnect', id);
    for (const session of sessions) session.expel(CLOSE_DROPPED, 'An operator disconnected it.');
    return { changed: sessions.length > 0, connections: sessions.length };
  },
};

/** The app carries this out, and only the params say whom it concerns. */
export function reportForcing(admin: AgentSession, { method, params }: JsonRpcCall): void {
  if (method !== FORCE_RELEASE || admin.grant.readOnly || !matches(ForceReleaseParams, params))
    return;
  report(admin, 'force_release', excerpt(params.agentId, MAX_NAME_LENGTH));
}

function status({ space, commons }: AgentSession): BridgeStatus {
  const agents = [...space.agents.values()].slice(0, MAX_LISTED);
  const apps = [...space.apps.values()].slice(0, MAX_LISTED);
  const revoked = commons.revocations.list(space.name);
  return {
    space: space.name,
    agents: agents.map(({ writer, author, grant, connectedAt, calls }) => ({
      ...writer,
      label: author.label,
      isAdmin: author.isAdmin,
      readOnly: grant.readOnly ?? false,
      connectedAt,
      callsInFlight: calls.size,
    })),
    apps: apps.map(({ id, name, connectedAt, socket }) => ({
      id,
      name,
      connectedAt,
      isResponsive: !socket?.pulse.isStalled,
    })),
    totals: { agents: space.agents.size, apps: space.apps.size, revoked: revoked.length },
    paused: commons.pauses.list(space.name).slice(-MAX_LISTED),
    revoked: revoked.slice(-MAX_LISTED),
  };
}

function sanctionOn(
  id: string,
  { agentId, space, commons }: AgentSession,
  existing: { list(space: string): readonly Sanction[] },
): Sanction {
  if (id === agentId) {
    const message =
      'That is your own id, and you could not undo this. Act under another id, as with --agent-id.';
    throw new CohabitError('invalid_params', message);
  }
  const { maxSanctions } = commons.limits;
  const others = existing.list(space.name);
  if (others.length >= maxSanctions && !others.some((other) => other.id === id)) {
    const message = `This space has its limit of ${maxSanctions} such ids, so nothing was done. Lift or resume some, or raise maxSanctions.`;
    throw new CohabitError('overloaded', message);
  }
  return { id, at: Date.now(), by: agentId };
}

function report(
  { commons, space, writer }: AgentSession,
  action: Exclude<AdminMethod, 'status'> | 'force_release',
  subject: string,
): void {
  commons.records.event({ type: 'admin', space: space.name, ...writer, action, subject });
}
