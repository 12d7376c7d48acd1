import { join } from 'node:path';
import { expect, test } from 'vitest';
import { node, REPOSITORY } from './support/processes.js';

test('a few seconds of the soak give no wrong answer, and leave nothing', async () => {
  const { code, stdout } = await node([join(REPOSITORY, 'bench/dist/soak/main.js'), '3']).ended;

  expect(stdout).toMatch(/^[1-9]\d* agents were closed for not reading.*\nNo wrong answer.\n$/m);
  expect(code).toBe(0);
});
