import type { AgentMessage, AppMessage } from '@cohabit/envelope-protocol';

const MESSAGE: keyof AgentMessage & keyof AppMessage = 'message';

/**
 * A frame's text up to where its message goes, which saves serialising that again. What follows
 * must have parsed as JSON: being one whole value, it cannot reach the fields around it.
 */
export function openedFor(
  head: Omit<AgentMessage, 'message'> | Omit<AppMessage, 'message'>,
): string {
  return `${JSON.stringify(head).slice(0, -1)},"${MESSAGE}":`;
}
