import type {
  AgentToBridge,
  AppToBridge,
  BridgeToAgent,
  BridgeToApp,
  JsonRpcCall,
  LinkFrame,
  RequestId,
  Upkeep,
} from '@cohabit/envelope-protocol';

const jsonrpc = '2.0';
const error = { code: -32011, message: 'No.', data: { reason: 'conflict' } };
const rename = { method: 'rename_card', params: { id: 'card-1', title: 'x' } };
const firstSent = { appId: 'app-1', agoMs: 5 };

const calls: JsonRpcCall[] = [
  { jsonrpc, id: 1, method: 'get_card', params: { id: 'card-1' } },
  { jsonrpc, id: 'a', ...rename },
  {
    jsonrpc,
    id: 2,
    ...rename,
    options: { waitMs: 1, overwrite: true, label: 'x', pendingReads: 1 },
  },
  { jsonrpc, id: 3, ...rename, options: { idempotencyKey: 'key', firstSent, needsRead: true } },
  {
    jsonrpc,
    id: 4,
    method: 'cohabit.claim',
    params: { targets: ['todo', { path: ['a', 0] }], leaseMs: 5 },
  },
  { jsonrpc, id: 5, method: 'cohabit.transact', params: { calls: [rename, rename] } },
  { jsonrpc, id: 6, method: 'cohabit.undo', params: { skip: true } },
  { jsonrpc, id: 7, method: 'cohabit.release', params: { targets: { id: 'card-1', only: true } } },
  { jsonrpc, id: 8, method: 'cohabit.locks', params: { tree: true } },
  {
    jsonrpc,
    id: 9,
    method: 'cohabit.force_release',
    params: { agentId: 'bob', sessionId: 'bob-1', target: 'todo' },
  },
  { jsonrpc, method: 'cohabit.cancel', params: { id: 1 } },
  { jsonrpc, ...rename },
];

export const fromAdmin = (): AgentToBridge[] =>
  ['status', 'pause', 'resume', 'revoke', 'lift', 'disconnect'].map((method, id) => ({
    target: 'cohabit.bridge',
    message: { jsonrpc, id, method, params: method === 'status' ? {} : { id: 'someone' } },
  }));

const upkeep: Upkeep[] = [
  { type: 'renew_token', token: 'a.b.c' },
  { type: 'heartbeat', sentAt: 1, sentCalls: 1, now: 2 },
];

export const GREETING = {
  type: 'bridge_info',
  protocolVersion: 1,
  features: ['agent-message-sidecar', 'cohabit'],
  agentId: 'ada',
  sessionId: 'ada-1',
  maxFrameBytes: 1_000_000,
  heartbeat: { everyMs: 10_000, maxMissed: 2 },
  expiresInMs: 600_000,
  writers: [{ agentId: 'ada', sessionId: 'ada-1' }],
} satisfies LinkFrame;

const link: LinkFrame[] = [
  GREETING,
  { type: 'heartbeat', sentAt: 1, sentCalls: 1 },
  { type: 'token_renewed', expiresInMs: 600_000 },
  { type: 'renewal_refused', error },
  { type: 'protocol_error', error },
];

const ofApp = (id: RequestId) => [
  { jsonrpc, id, result: { title: 'x' } } as const,
  { jsonrpc, id, error } as const,
  { jsonrpc, method: 'cohabit.progress', params: { id, value: 1 } } as const,
  { jsonrpc, method: 'window_connected', params: { windowId: 1 } } as const,
];

export const fromAgent = (): AgentToBridge[] => [
  ...calls.map((message) => ({ target: 'board', message })),
  { target: 'app-1', readOnly: true, deadline: Date.now() + 30_000, message: { id: 8, ...rename } },
  ...upkeep,
];

export const fromApp = (id: RequestId): AppToBridge[] => [
  ...ofApp(id),
  { type: 'read_methods', names: ['get_card'] },
  ...upkeep,
];

export const toApp = (agentId: string): BridgeToApp[] => [
  ...calls.map((message) => {
    const times = { sentAt: Date.now(), deadline: Date.now() + 30_000 };
    return {
      type: 'agent_message',
      agentId,
      sessionId: `${agentId}-1`,
      ...times,
      message,
    } as const;
  }),
  { type: 'agent_disconnected', agentId, sessionId: `${agentId}-1` },
  { type: 'agent_disconnected', agentId, sessionId: `${agentId}-2`, isFinal: true },
  { type: 'take_over' },
  ...link,
];

export const toAgent = (id: RequestId): BridgeToAgent[] => [
  ...ofApp(id).map((message) => ({ type: 'app_message', appWorkerId: 'app-1', message }) as const),
  { type: 'app_connected', appWorkerId: 'app-1', appName: 'board' },
  { type: 'app_disconnected', appWorkerId: 'app-1' },
  { type: 'read_methods', appWorkerId: 'app-1', names: ['get_card'] },
  { type: 'agent_connected', agentId: 'bob', sessionId: 'bob-1' },
  { type: 'presence_complete' },
  ...link,
];
