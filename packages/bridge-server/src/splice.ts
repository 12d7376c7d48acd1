import type { AgentMessage, AppMessage, CallTerms } from '@cohabit/envelope-protocol';

const MESSAGE: keyof AgentMessage & keyof AppMessage = 'message';

/** A frame's text without its last brace, made once for all frames that start alike. */
export function startOf(head: Omit<AgentMessage, 'message'> | Omit<AppMessage, 'message'>): string {
  return JSON.stringify(head).slice(0, -1);
}

/**
 * Puts a message's text into a frame, which saves serialising it again. The text must have parsed
 * as JSON: being one whole value, it cannot reach the fields around it.
 */
export function spliced(
  start: string,
  messageText: string,
  terms?: CallTerms & ({ readOnly: true } | { sentAt: number }),
): string {
  const between = terms ? `,${JSON.stringify(terms).slice(1, -1)}` : '';
  return `${start}${between},"${MESSAGE}":${messageText}}`;
}
