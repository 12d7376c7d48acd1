interface Stoppable {
  drain(): Promise<void>;
  close(): Promise<void>;
}

/** What is left after this, such as a log that nobody reads, is not waited for. */
const LINGER_MS = 1000;

/** The first SIGTERM or SIGINT lets calls in flight finish. The second does not. */
export function stopOnSignals(server: Stoppable): void {
  let signals = 0;
  const stop = async (): Promise<void> => {
    await (signals++ === 0 ? server.drain() : server.close());
    setTimeout(() => process.exit(), LINGER_MS).unref();
  };
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => void stop());
}
