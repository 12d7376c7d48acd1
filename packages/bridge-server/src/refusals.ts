import { CohabitError, quoted, type AppInfo } from '@cohabit/envelope-protocol';

const NOT_RUN = { mayHaveRun: false };

const silence = ({ name }: AppInfo): string =>
  `The app ${quoted(name)} does not respond: its tab may be frozen in the background, paused in a debugger, or busy.`;

export function unresponsive(app: AppInfo): CohabitError {
  return new CohabitError(
    'app_unresponsive',
    `${silence(app)} This call did not run, and will not. Ask the person to bring the app to the front, then call again.`,
    NOT_RUN,
  );
}

export function unresponsiveWithCall(app: AppInfo): CohabitError {
  return new CohabitError(
    'app_unresponsive',
    `${silence(app)} This call will not start any more, but may have started. Ask the person to bring the app to the front, and read the current state before you repeat a write. For the app's developer: a long handler shows life with call.progress().`,
    { mayHaveRun: true },
  );
}

export function leftBeforeCall({ name }: AppInfo): CohabitError {
  return new CohabitError(
    'app_not_found',
    `The app ${quoted(name)} disconnected before this call reached it, so nothing ran. Call again when it is back.`,
    { apps: [] },
  );
}

export function shuttingDown(): CohabitError {
  return new CohabitError(
    'no_bridge',
    'The Bridge is shutting down, so this call did not run. Call again when a Bridge is back.',
    NOT_RUN,
  );
}

export function pastDeadline(): CohabitError {
  return new CohabitError(
    'timeout',
    'The deadline passed before the call could be sent to the app, so it did not run. Call again, or allow it more time.',
    NOT_RUN,
  );
}

export function cancelledInLine(): CohabitError {
  return new CohabitError(
    'cancelled',
    'The call was cancelled before it reached the app.',
    NOT_RUN,
  );
}

export function overloaded(cause: string): CohabitError {
  return new CohabitError(
    'overloaded',
    `${cause}. This call was not sent. Wait for some answers, then send it again.`,
  );
}

export function tooDeep(maxNesting: number): CohabitError {
  return new CohabitError(
    'too_large',
    `The frame nests more than ${maxNesting} levels deep, so it was not sent. Flatten the params.`,
    { maxNesting },
  );
}
