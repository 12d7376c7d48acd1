import { CommanderError } from 'commander';
import { report, UsageError } from './failure.js';
import { program } from './program.js';

// A reader such as `head` may leave before the output ends.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

let wantsJson = false;
try {
  await program()
    .hook('preAction', (_root, command) => void (wantsJson = command.opts().json === true))
    .parseAsync();
} catch (thrown) {
  if (thrown instanceof CommanderError) {
    process.exitCode = thrown.exitCode === 0 ? 0 : 2;
  } else {
    report(thrown, wantsJson);
    process.exitCode = thrown instanceof UsageError ? 2 : 1;
  }
}
