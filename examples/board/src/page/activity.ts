import { CohabitError, type AppClient } from '@cohabit/app-client';
import { excerpt } from '@cohabit/envelope-protocol';
import { fromTemplate, part, showAgent } from './dom.js';

const MAX_ENTRIES = 8;

/** Lists each call with its outcome, by wrapping the one method that every call passes through. */
export function showActivity(app: AppClient, list: HTMLElement): void {
  const handleRequest = app.handleRequest.bind(app);
  app.handleRequest = (method, params, context) => {
    const entry = fromTemplate('activity');
    showAgent(entry, context?.agentId ?? undefined);
    part(entry, '.deed').textContent = excerpt(`${method} ${JSON.stringify(params ?? {})}`);
    const settle = (outcome: string): void => {
      part(entry, '.outcome').textContent = entry.dataset.outcome = outcome;
      list.prepend(entry);
      list.children[MAX_ENTRIES]?.remove();
    };

    const answer = handleRequest(method, params, context);
    answer.then(
      () => settle('ok'),
      (error: unknown) => settle(error instanceof CohabitError ? error.reason : 'failed'),
    );
    return answer;
  };
}
