import type { AgentClient } from '@cohabit/agent-client';
import {
  AppDescription,
  CohabitError,
  DESCRIBE,
  excerpt,
  matches,
  messageOf,
} from '@cohabit/envelope-protocol';
import type { AppInfo, MethodDescription } from '@cohabit/envelope-protocol';
import { DESCRIBE_CHARS, DESCRIBE_TIMEOUT_MS, JOIN_CHARS, MAX_APPS_LISTED } from './limits.js';

type ListedMethod = Pick<MethodDescription, 'name' | 'kind'> & Partial<MethodDescription>;

interface Listing {
  methods: ListedMethod[];
  note?: string;
}

export type ListedApp = AppInfo & Listing & Pick<AppDescription, 'page'>;

/** Chooses what to show of an app's methods, within a number of characters. */
type Lister = (methods: MethodDescription[], chars: number) => Listing;

const MAX_EXPANDED = 10;
const MAX_OTHER_MATCHES = 100;
const HOW_TO_EXPAND =
  'Before you call one, get its params: describe with its name or some words as query.';

/** Short, however many methods there are. */
export function overview(agent: AgentClient, signal: AbortSignal): Promise<ListedApp[]> {
  return catalog(agent, agent.apps(), JOIN_CHARS, signal, (methods, chars) => {
    const listing = inMostDetail(methods, chars);
    const shown = fitting(listing.methods, chars);
    if (shown.length === methods.length) return listing;
    const note = `Only ${shown.length} of ${methods.length} methods are listed. Call describe with some words as query to find a method and its params, or with no query for all names.`;
    return { methods: shown, note };
  });
}

export function details(
  agent: AgentClient,
  apps: AppInfo[],
  query: string,
  signal: AbortSignal,
): Promise<ListedApp[]> {
  const lister: Lister = query ? (methods, chars) => search(methods, query, chars) : inMostDetail;
  return catalog(agent, apps, DESCRIBE_CHARS, signal, lister);
}

function catalog(
  agent: AgentClient,
  apps: AppInfo[],
  chars: number,
  signal: AbortSignal,
  list: Lister,
): Promise<ListedApp[]> {
  const shown = apps.slice(0, MAX_APPS_LISTED);
  const describe = async (app: AppInfo): Promise<ListedApp> => {
    try {
      const description = await agent.call(
        app.id,
        DESCRIBE,
        {},
        { signal, timeoutMs: DESCRIBE_TIMEOUT_MS },
      );
      if (!matches(AppDescription, description))
        throw new Error('its answer is no list of methods');
      const { page, methods } = description;
      const tab = page && { title: excerpt(page.title), visible: page.visible };
      return { ...app, page: tab, ...list(methods.map(withoutDialect), chars / shown.length) };
    } catch (error) {
      if (error instanceof CohabitError && error.reason === 'paused')
        return { ...app, methods: [], note: `paused: ${error.message}` };
      const note = `It did not list its methods (${excerpt(messageOf(error), 200)}). Its tab may be frozen, or it is not built on Cohabit: then the write tool calls any method that you know it has.`;
      return { ...app, methods: [], note };
    }
  };
  return Promise.all(shown.map(describe));
}

function withoutDialect(method: MethodDescription): MethodDescription {
  return { ...method, inputSchema: { ...method.inputSchema, $schema: undefined } };
}

const withDescription = ({ name, kind, description }: MethodDescription): ListedMethod => ({
  name,
  kind,
  description: description && excerpt(description, 120),
});

const byName = ({ name, kind }: MethodDescription): ListedMethod => ({ name, kind });

function inMostDetail(methods: MethodDescription[], chars: number): Listing {
  if (methods.length === 0) return { methods, note: 'It offers no methods at present.' };
  const fits = (listed: ListedMethod[]): boolean => fitting(listed, chars).length === listed.length;
  if (fits(methods)) return { methods };
  const brief = methods.map(withDescription);
  return { methods: fits(brief) ? brief : methods.map(byName), note: HOW_TO_EXPAND };
}

function fitting(methods: ListedMethod[], chars: number): ListedMethod[] {
  let used = 0;
  const end = methods.findIndex((method) => (used += JSON.stringify(method).length + 1) > chars);
  return end === -1 ? methods : methods.slice(0, end);
}

/** Names give those methods alone. Words give the best matches in full, and the others by name. */
function search(methods: MethodDescription[], query: string, chars: number): Listing {
  const terms = query
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const named = methods.filter(({ name }) => terms.includes(name.toLowerCase()));
  if (named.length >= terms.length) return { methods: named };

  const words = query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  // Without a plural's "s", so that "cards" finds get_card.
  const stems = words.map((word) => word.replace(/(?<=...)s$/, ''));
  const scoreOf = (method: MethodDescription): number => {
    const [name, description] = [method.name.toLowerCase(), method.description?.toLowerCase()];
    const points = stems.map((stem) =>
      name.includes(stem) ? 3 : description?.includes(stem) ? 2 : 0,
    );
    return points.reduce<number>((sum, each) => sum + each, named.includes(method) ? 1000 : 0);
  };
  const found = methods
    .map((method) => ({ method, score: scoreOf(method) }))
    .filter(({ score }) => score > 0)
    .toSorted(
      (one, other) => other.score - one.score || one.method.name.length - other.method.name.length,
    )
    .map(({ method }) => method);
  if (found.length === 0)
    return {
      methods: [],
      note: `None of its ${methods.length} methods matches. Try other words, or no query for all names.`,
    };

  const expanded = Math.max(1, fitting(found.slice(0, MAX_EXPANDED), chars).length);
  const others = found.slice(expanded, expanded + MAX_OTHER_MATCHES).map(byName);
  const note =
    others.length > 0 ? `${found.length} methods match, best first. ${HOW_TO_EXPAND}` : undefined;
  return { methods: [...found.slice(0, expanded), ...others], note };
}
