import * as z from 'zod/mini';
import { MAX_NAME_LENGTH } from './defaults.js';

/** Left to itself, zod measures anything that has a `length`, and throws if that is no number. */
const when = ({ value }: { value: unknown }): boolean =>
  typeof value === 'string' || Array.isArray(value);

export const notEmpty: z.core.$ZodCheckMinLength = new z.core.$ZodCheckMinLength({
  check: 'min_length',
  minimum: 1,
  when,
});

export const nameSized: z.core.$ZodCheckMaxLength = new z.core.$ZodCheckMaxLength({
  check: 'max_length',
  maximum: MAX_NAME_LENGTH,
  when,
});
