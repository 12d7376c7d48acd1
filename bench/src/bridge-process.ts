import { loadLocalKey } from '@cohabit/agent-client/node';
import { Bridge } from '@cohabit/bridge-server';
import { cpuMicroseconds, serveRemote, type BridgeProcess } from '@cohabit/e2e';
import { AuditFile } from '../../packages/cli/dist/audit-file.js';

const { AUDIT_FILE } = process.env;
const onCall = AUDIT_FILE ? new AuditFile(AUDIT_FILE, console.error).append : undefined;
const bridge = new Bridge({ publicKey: loadLocalKey().publicKey, localMode: true, onCall });

serveRemote({
  listen: async (port) => (await bridge.listen({ port })).url,
  cpuMicroseconds,
} satisfies BridgeProcess);
