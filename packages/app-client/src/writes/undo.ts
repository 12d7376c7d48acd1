import { CohabitError, messageOf, type Undone } from '@cohabit/envelope-protocol';
import type { Hold } from '@cohabit/write-guard';
import { sentence } from '../request.js';
import type { RunningCall } from '../running-call.js';
import { unchangedUnless } from './failure.js';
import type { Entry, Stacks } from './history.js';
import type { Step } from './transaction.js';

/** Takes back the newest entry, for its writer or for the person. */
export async function undo(stacksOf: () => Stacks, hold: Hold, call: RunningCall): Promise<Undone> {
  // Asked anew after each wait, because the writer's earlier writes end first.
  let stacks = stacksOf();
  let entry: Entry = [];
  const edits = (): Step['edit'][] => {
    entry = (stacks = stacksOf()).toUndo();
    return entry.flatMap((step) => (step.undo ? step.edit : []));
  };
  unchangedUnless(await hold.revisit(edits, 'undo'));
  call.throwIfAborted();

  // From here on it does not stop for a cancel, which would leave a transaction half undone.
  for (const step of entry.toReversed()) {
    const { name, edit, undo: putBack } = step;
    if (!putBack) continue;
    if (!hold.mayRevert(edit)) {
      const message = `Cannot undo ${name}: someone else has taken over or changed what it wrote. ${stateOf(entry)}`;
      throw new CohabitError('undo_conflict', message);
    }
    call.hasOutcome = true;
    step.undo = undefined;
    try {
      await hold.revert(edit, putBack);
    } catch (cause) {
      step.undo = putBack;
      const message = `The undo of ${name} failed, and may be partly done: ${sentence(messageOf(cause))} ${stateOf(entry)}`;
      throw new CohabitError('handler_failed', message, {}, { cause });
    }
  }
  stacks.markUndone(entry);
  return { undone: entry.map(({ name }) => name), remaining: stacks.done.length };
}

function stateOf(entry: Entry): string {
  const count = entry.filter((step) => !step.undo).length;
  const partial =
    count > 0 ? `The last ${count} of its transaction's ${entry.length} calls are undone. ` : '';
  return `${partial}Read the current state, and write what it should be.`;
}
