import { mountOverlay } from '@cohabit/app-client/overlay';
import { oversee } from '@cohabit/app-client/oversight';
import { Board } from '../board.js';
import { boardApp } from '../board-app.js';
import { CREW, CREW_WANTED } from '../crew.js';
import { BoardView } from './board-view.js';
import { find, part } from './dom.js';

const status = part(document, '#status');
const crewButton = find(document, '#crew', HTMLButtonElement);

// The server of this page has the Bridge attached, unless it found one running and says where.
const port = Number(new URLSearchParams(location.search).get('port'));
const url = port ? `ws://127.0.0.1:${port}` : `ws://${location.host}`;

const board = new Board();
const app = boardApp(board, { url, asksFirst: true });

const view = new BoardView(board, app, part(document, '#columns'));
let drawIsQueued = false;
board.subscribe(() => {
  if (drawIsQueued) return;
  drawIsQueued = true;
  requestAnimationFrame(() => {
    drawIsQueued = false;
    view.draw();
  });
});
view.draw();

mountOverlay(app, {
  elementOf: (id) => view.elementOf(id),
  elementAt: ([, column = '']) => view.elementOf(column)?.querySelector('.limit'),
});

// The overlay's state is there for the app's own controls too.
const oversight = oversee(app);
const crew = new Set<string>(CREW);
const isCrewHere = (): boolean =>
  oversight.state().writers.some(({ agentId, hasLeft }) => crew.has(agentId) && !hasLeft);
oversight.subscribe(() => {
  status.textContent = app.connected ? 'Open to agents' : 'Reconnecting…';
  status.classList.toggle('connected', app.connected);
  crewButton.disabled = !app.connected;
  crewButton.textContent = isCrewHere() ? 'Send the agents home' : 'Set agents to work';
});
crewButton.addEventListener('click', () => app.notify(CREW_WANTED, { on: !isCrewHere() }));

part(document, '#command').textContent =
  `npx --no-install cohabit call ${app.id} add_card '{"column":"todo","title":"Hello"}' --url ${url}`;
part(document, '#console-command').textContent = `npx --no-install cohabit console --url ${url}`;

app.connect().catch((error: Error) => (status.textContent = error.message));
