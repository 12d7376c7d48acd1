import { expect, onTestFinished } from 'vitest';

/** Gives what replaces a method until the test ends, to show that a check notices. */
export const override = (owner: object, method: string, stand: unknown) => () => {
  const original = Reflect.get(owner, method);
  expect(original).toBeTypeOf('function');
  Reflect.set(owner, method, stand);
  onTestFinished(() => void Reflect.set(owner, method, original));
};

export const disable = (owner: object, method: string, result?: unknown) =>
  override(owner, method, () => result);
