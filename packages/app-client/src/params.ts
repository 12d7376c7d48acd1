import {
  CohabitError,
  DESCRIBE,
  excerpt,
  isJsonObject,
  listed,
  quoted,
} from '@cohabit/envelope-protocol';
import type { StandardSchemaV1 } from '@standard-schema/spec';

const MAX_ISSUES_SHOWN = 10;

/** A refusal tells a caller to use these, and in the params they would be dropped in silence. */
const CALL_OPTIONS = ['waitMs', 'overwrite', 'idempotencyKey'];

/** The checked params, or an `invalid_params` error that names each wrong key. */
export async function checkedParams(
  name: string,
  schema: StandardSchemaV1 | undefined,
  sent: unknown,
): Promise<unknown> {
  if (!schema) return sent;
  const outcome = await (isZod(schema) ? parse(schema, sent) : schema['~standard'].validate(sent));
  const misplaced = CALL_OPTIONS.find((key) => isRejected(key, sent, outcome));
  if (misplaced) {
    const message = `"${misplaced}" is an option of the call, and not one of the params of ${name}. Nothing was changed. Pass it beside the params.`;
    throw new CohabitError('invalid_params', message);
  }
  if (!outcome.issues) return outcome.value;

  const issues = outcome.issues.slice(0, MAX_ISSUES_SHOWN).map(summarised);
  const problems = issues.map(({ path, message }) => `${path || 'params'}: ${message}`).join('; ');
  const more = outcome.issues.length - issues.length;
  // Schemas often drop a misspelt key in silence, and report only the one that is then missing.
  const keys = isJsonObject(sent) ? listed(Object.keys(sent).map(quoted)) : '';
  throw new CohabitError(
    'invalid_params',
    `Wrong params for ${name}. ${problems}${more > 0 ? `; and ${more} more` : ''}.${keys && ` You sent the keys ${keys}.`} Correct them and call again; ${DESCRIBE} lists the schema.`,
    { issues },
  );
}

function isRejected(
  key: string,
  sent: unknown,
  outcome: StandardSchemaV1.Result<unknown>,
): boolean {
  if (!isJsonObject(sent) || sent[key] === undefined) return false;
  if (outcome.issues) return outcome.issues.some((issue) => straysOf(issue).includes(key));
  const { value } = outcome;
  // A schema that transforms its input may have used the key under another name.
  return isJsonObject(value) && !(key in value) && Object.keys(value).every((kept) => kept in sent);
}

function straysOf(issue: StandardSchemaV1.Issue): string[] {
  return 'keys' in issue && Array.isArray(issue.keys) ? issue.keys.map(String) : [];
}

interface ZodSchema extends StandardSchemaV1 {
  safeParseAsync(
    value: unknown,
  ): Promise<{ data?: unknown; error?: StandardSchemaV1.FailureResult }>;
}

function isZod(schema: StandardSchemaV1): schema is ZodSchema {
  return schema['~standard'].vendor === 'zod' && 'safeParseAsync' in schema;
}

/** Zod's `validate` runs an async check twice and drops one promise, whose rejection ends Node. */
async function parse(schema: ZodSchema, sent: unknown): Promise<StandardSchemaV1.Result<unknown>> {
  const { data, error } = await schema.safeParseAsync(sent);
  return error ?? { value: data };
}

function summarised(issue: StandardSchemaV1.Issue): { path: string; message: string } {
  const keys = issue.path?.map((step) => String(typeof step === 'object' ? step.key : step)) ?? [];
  // zod/mini says only "Invalid input", and keeps the useful part beside it.
  const expected = 'expected' in issue && typeof issue.expected === 'string' ? issue.expected : '';
  const strays = straysOf(issue);
  const hint = !issue.message.includes(expected)
    ? `, expected ${expected}`
    : strays.some((key) => !issue.message.includes(key))
      ? `, unknown key ${listed(strays.map(quoted))}`
      : '';
  return { path: excerpt(keys.join('.')), message: excerpt(issue.message + hint, 300) };
}
