import { AdminClient, type BridgeRecord } from '@cohabit/agent-client';
import { mintToken, type MintOptions } from '@cohabit/agent-client/node';
import { onTestFinished } from 'vitest';

export async function operate(url: string, claims: Partial<MintOptions> = {}) {
  const token = await mintToken({ subject: 'operator', role: 'admin', ...claims });
  const admin = await AdminClient.connect({ url, token });
  onTestFinished(() => admin.close());
  return admin;
}

export async function watched(admin: AdminClient) {
  const seen = { events: [] as BridgeRecord[], skipped: 0 };
  await admin.watch({
    onEvents(events, skipped) {
      seen.events.push(...events);
      seen.skipped += skipped;
    },
  });
  return seen;
}
