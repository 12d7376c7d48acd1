import {
  isJsonObject,
  messageOf,
  type JsonObject,
  type MethodDescription,
} from '@cohabit/envelope-protocol';
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { toJSONSchema, type core } from 'zod/mini';
import type { BuiltIn } from './built-ins.js';
import type { Method } from './method.js';

export function describeMethod([name, method]: [string, Method | BuiltIn]): MethodDescription {
  const { kind, description, input } = method;
  if ('serve' in method) return { name, kind, description, inputSchema: jsonSchemaOf(input) };
  const undoable = method.kind === 'write' ? method.prepareUndo !== undefined : undefined;
  return {
    name,
    kind,
    description,
    inputSchema: method.inputSchema ?? jsonSchemaOf(input),
    undoable,
  };
}

/** One schema that has no JSON form is described loosely, and spoils no other. */
function jsonSchemaOf(input: StandardSchemaV1 | undefined): JsonObject {
  if (!input) return { type: 'object' };
  try {
    // A date or a transform somewhere inside should not hide the rest.
    const libraryOptions = { unrepresentable: 'any' } as const;
    if (hasJsonSchema(input)) {
      return input['~standard'].jsonSchema.input({ target: 'draft-2020-12', libraryOptions });
    }
    if (isZodMini(input)) return toJSONSchema(input, { ...libraryOptions, io: 'input' });
    return loosely(`${input['~standard'].vendor} gives no JSON Schema`);
  } catch (thrown) {
    return loosely(messageOf(thrown));
  }
}

function loosely(cause: string): JsonObject {
  return {
    type: 'object',
    description: `The params are checked, but cannot be listed (${cause}). A wrong call says what is missing.`,
  };
}

function hasJsonSchema(
  schema: StandardSchemaV1,
): schema is StandardSchemaV1 & StandardJSONSchemaV1 {
  return 'jsonSchema' in schema['~standard'] && isJsonObject(schema['~standard'].jsonSchema);
}

function isZodMini(schema: StandardSchemaV1): schema is core.$ZodType {
  return '_zod' in schema;
}
