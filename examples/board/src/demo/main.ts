import { loadLocalKey } from '@cohabit/agent-client/node';
import { Bridge, type BridgeEvent } from '@cohabit/bridge-server';
import { DEFAULT_PORT, messageOf, printable } from '@cohabit/envelope-protocol';
import { Command } from 'commander';
import { Board } from '../board.js';
import { APP_NAME, boardApp, STORY_WANTED } from '../board-app.js';
import { host } from './host.js';
import { joinAs, playStory } from './story.js';

const flags = new Command('npm start --')
  .option('--once', 'exit after the story')
  .option('--port <n>', 'the port to try first', Number, DEFAULT_PORT)
  .parse()
  .opts<{ once?: boolean; port: number }>();

const say = (line = ''): void => console.log(printable(line));

const pageIds = new Set<string>();
let isOpenToPages = false;

const bridge = new Bridge({ publicKey: loadLocalKey().publicKey, localMode: true, onEvent });
const site = await host(bridge, flags.port);
const url = site.bridgeUrl;
const nodeApp = boardApp(new Board(), { url });
await nodeApp.connect();

say(`A Bridge listens on ${url}, and a board runs in this process. Two agents join:`);
say();
await playStory({ url, appId: nodeApp.id, pauseMs: process.stdout.isTTY ? 400 : 0, say });
say();

if (flags.once) {
  await nodeApp.close();
  await site.close();
} else {
  await playOnRequest();
  isOpenToPages = true;
  yieldToPages();
  const address = site.port === DEFAULT_PORT ? '' : ` --url ${url}`;
  say(`Open the board: ${site.pageUrl}`);
  say('Then be an agent yourself, from this folder in another terminal:');
  say(
    `  npx --no-install cohabit call board rename_card '{"id":"card-3","title":"Hello"}'${address}`,
  );
  say('Ctrl-C stops it.');
}

function onEvent(event: BridgeEvent): void {
  if (!('app' in event) || event.app.name !== APP_NAME || event.app.id === nodeApp.id) return;
  if (event.type === 'app_connected') pageIds.add(event.app.id);
  else pageIds.delete(event.app.id);
  if (isOpenToPages) yieldToPages();
}

/** Two apps of one name would make it ambiguous, so the board here answers only while no page does. */
function yieldToPages(): void {
  // `connect` rejects when a page arrives before it is through.
  (pageIds.size > 0 ? nodeApp.close() : nodeApp.connect()).catch(() => undefined);
}

async function playOnRequest(): Promise<void> {
  const playing = new Set<string>();
  (await joinAs('director', url)).onNotification(({ appId, method }) => {
    if (method !== STORY_WANTED || playing.has(appId)) return;
    playing.add(appId);
    say();
    void playStory({ url, appId, pauseMs: 1200, say })
      .catch((error: unknown) => say(messageOf(error)))
      .finally(() => playing.delete(appId));
  });
}
