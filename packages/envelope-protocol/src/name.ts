import * as z from 'zod/mini';
import { nameSized, notEmpty } from './length.js';

/** Of an agent, an app or a space. */
export const Name = z.string().check(notEmpty, nameSized);
