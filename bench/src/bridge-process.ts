import { loadLocalKey } from '@cohabit/agent-client/node';
import { Bridge } from '@cohabit/bridge-server';
import { cpuMicroseconds, serveRemote, type BridgeProcess } from '@cohabit/e2e';

const bridge = new Bridge({ publicKey: loadLocalKey().publicKey, localMode: true });

serveRemote({
  listen: async (port) => (await bridge.listen({ port })).url,
  cpuMicroseconds,
} satisfies BridgeProcess);
