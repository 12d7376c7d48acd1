import type { AppClient, Writer } from '@cohabit/app-client';
import { messageOf } from '@cohabit/envelope-protocol';
import { arrange, fromTemplate, part, showAgent } from './dom.js';

const MAX_BUTTONS = 4;

/** Makes what draws one button per recent writer, with which the person undoes its last step. */
export function undoButtons(app: AppClient, list: HTMLElement, outcome: HTMLElement): () => void {
  let buttons = new Map<string, HTMLElement>();
  const draw = (): void => {
    const earlier = buttons;
    buttons = new Map();
    for (const writer of app.undoable().slice(-MAX_BUTTONS)) {
      const button = earlier.get(writer.sessionId) ?? fromTemplate('undo');
      showAgent(button, writer.agentId);
      part(button, '.deed').textContent = [...new Set(writer.steps.at(-1))].join(', ');
      if (!earlier.has(writer.sessionId)) button.addEventListener('click', () => void undo(writer));
      buttons.set(writer.sessionId, button);
    }
    arrange(list, [...buttons.values()]);
  };
  const undo = async (writer: Writer): Promise<void> => {
    outcome.textContent = await app.undo(writer).then(() => '', messageOf);
    draw();
  };
  return draw;
}
