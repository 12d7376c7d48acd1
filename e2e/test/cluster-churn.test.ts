import { expect, onTestFinished, test, vi } from 'vitest';
import { Churn } from './support/churn.js';

const SEEDS = Number(process.env.CHURN_SEEDS ?? 25);

test(
  'peers come, go and move while nodes are cut off, and nothing is lost, repeated or left',
  { timeout: 90_000 + 1000 * SEEDS },
  async () => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const faults = [];
    let writes = 0;
    for (let seed = 0; seed < SEEDS; seed++) {
      const churn = new Churn(seed);
      await churn.run(250);
      faults.push(...new Set(churn.faults.map((fault) => `seed ${seed}: ${fault}`)));
      writes += churn.ran.size;
    }
    expect(faults).toEqual([]);
    expect(writes).toBeGreaterThan(50 * SEEDS);
  },
);
