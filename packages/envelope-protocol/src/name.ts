import * as z from 'zod/mini';
import { MAX_NAME_LENGTH } from './defaults.js';

/** Of an agent, an app or a space. */
export const Name = z.string().check(z.minLength(1), z.maxLength(MAX_NAME_LENGTH));
