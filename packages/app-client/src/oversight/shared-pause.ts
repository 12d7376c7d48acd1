/* oxlint-disable unicorn/require-post-message-target-origin -- a BroadcastChannel takes none */
import type { AppInfo } from '@cohabit/envelope-protocol';

const ASKING = 'asking';

export interface PauseSwitch {
  get(): boolean;
  set(isPaused: boolean): void;
}

/**
 * Keeps "pause all" equal in this browser's tabs of one document, since any of them may come to serve it.
 * Gives what tells the others. The switch is held weakly, or the channel would keep a closed app alive.
 */
export function sharePause(app: AppInfo, own: WeakRef<PauseSwitch>): () => void {
  if (app.document === undefined || typeof document === 'undefined') return () => {};
  const channel = new BroadcastChannel(JSON.stringify(['cohabit', app.name, app.document]));
  const tell = (): void => channel.postMessage(own.deref()?.get());
  channel.addEventListener('message', ({ data }) => {
    if (data !== ASKING) own.deref()?.set(data === true);
    else if (own.deref()?.get()) tell();
  });
  channel.postMessage(ASKING);
  return tell;
}
