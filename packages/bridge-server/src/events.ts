import type { AppInfo, Writer } from '@cohabit/envelope-protocol';

/** What an operator would log. No event holds a token or a payload. */
export type BridgeEvent =
  | ({ type: 'agent_connected'; space: string } & Writer)
  | ({ type: 'agent_disconnected'; space: string; reason: string } & Writer)
  | { type: 'app_connected' | 'app_unresponsive' | 'app_responsive'; space: string; app: AppInfo }
  | { type: 'app_disconnected'; space: string; app: AppInfo; reason: string }
  | { type: 'refused'; reason: string; subject?: string };
