import { CommanderError } from 'commander';
import { report, UsageError } from './failure.js';
import { program } from './program.js';

// A reader such as `head` may leave before the output ends.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

// A Bridge must outlive the reader of its log.
process.stderr.on('error', () => {});

// Not from the parsed flags, since parsing may be what fails.
const wantsJson = process.argv.includes('--json');
try {
  await program().parseAsync();
} catch (thrown) {
  if (thrown instanceof CommanderError) {
    process.exitCode = thrown.exitCode === 0 ? 0 : 2;
    if (wantsJson && thrown.exitCode !== 0) report(new UsageError(thrown.message), true);
  } else {
    report(thrown, wantsJson);
    process.exitCode = thrown instanceof UsageError ? 2 : 1;
  }
}
