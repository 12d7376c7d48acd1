import { Board } from '../board.js';
import { boardApp, STORY_WANTED } from '../board-app.js';
import { showActivity } from './activity.js';
import { BoardView } from './board-view.js';
import { find, part } from './dom.js';
import { undoButtons } from './undo-buttons.js';

const status = part(document, '#status');
const playButton = find(document, '#play', HTMLButtonElement);

const board = new Board();
const app = boardApp(board, {
  // The server of this page has the Bridge attached.
  url: location.origin,
  onConnectionChange(connected) {
    status.textContent = connected ? 'Open to agents' : 'Reconnecting…';
    status.classList.toggle('connected', connected);
    playButton.disabled = !connected;
  },
});

const view = new BoardView(board, app, part(document, '#columns'));
const drawUndoButtons = undoButtons(app, part(document, '#undo'), part(document, '#undo-outcome'));
let drawIsQueued = false;
function drawSoon(): void {
  if (drawIsQueued) return;
  drawIsQueued = true;
  requestAnimationFrame(() => {
    drawIsQueued = false;
    view.draw();
    drawUndoButtons();
  });
}
board.subscribe(drawSoon);
app.guard.subscribe(drawSoon);
drawSoon();

showActivity(app, part(document, '#activity'));
playButton.addEventListener('click', () => app.notify(STORY_WANTED));
part(document, '#command').textContent =
  `npx --no-install cohabit call ${app.id} add_card '{"column":"todo","title":"Hello"}' --url ws://${location.host}`;

app.connect().catch((error: Error) => (status.textContent = error.message));
