import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

// No test may see the developer's own key, token or Bridge.
const home = mkdtempSync(join(tmpdir(), 'cohabit-test-'));
process.env.COHABIT_HOME = home;
delete process.env.COHABIT_URL;
delete process.env.COHABIT_TOKEN;
delete process.env.NEO_FLEET_BRIDGE_PUBLIC_KEY;
for (const name of ['NATS_USER', 'NATS_PASSWORD', 'NATS_TOKEN']) delete process.env[name];

afterAll(() => rmSync(home, { recursive: true, force: true }));
