import { Board } from '../board.js';
import { boardApp, STORY_WANTED } from '../board-app.js';
import { showActivity } from './activity.js';
import { BoardView } from './board-view.js';
import { find, part } from './dom.js';
import { undoButtons } from './undo-buttons.js';

const status = part(document, '#status');
const playButton = find(document, '#play', HTMLButtonElement);

// The server of this page has the Bridge attached, unless it found one running and says where.
const port = Number(new URLSearchParams(location.search).get('port'));
const url = port ? `ws://127.0.0.1:${port}` : `ws://${location.host}`;

const board = new Board();
const app = boardApp(board, {
  url,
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
app.subscribe(drawSoon);
drawSoon();

showActivity(app, part(document, '#activity'));
playButton.addEventListener('click', () => app.notify(STORY_WANTED));
part(document, '#command').textContent =
  `npx --no-install cohabit call ${app.id} add_card '{"column":"todo","title":"Hello"}' --url ${url}`;

app.connect().catch((error: Error) => (status.textContent = error.message));
