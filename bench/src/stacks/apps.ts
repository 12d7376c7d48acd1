import { AppClient, type Tree } from '@cohabit/app-client';
import * as z from 'zod';
import { treeOf, type Shape, type TreeNode } from './tree.js';

export const APP = 'bench';
export const METHOD = 'set_instance_properties';

export interface AppPlan {
  url: string;
  shape: Shape;
  /** Which of them our client gets besides `parentOf`. Undefined for Neo's client. */
  callbacks: ('childrenOf' | 'versionOf')[] | undefined;
}

interface NeoGlobal {
  config: object;
}

/** Gives the default export of one of Neo's modules. */
type ImportFromNeo = <Exported>(path: string) => Promise<Exported>;

/** In Node or in a page. Either client locks the node, keeps an undo and sets the title. */
export function startApp(plan: AppPlan, importFromNeo: ImportFromNeo): Promise<void> {
  const nodes = treeOf(plan.shape);
  return plan.callbacks ? startOurs(plan, nodes) : startNeos(plan, nodes, importFromNeo);
}

function startOurs({ url, callbacks = [] }: AppPlan, nodes: Map<string, TreeNode>): Promise<void> {
  const tree: Tree = { parentOf: (id) => nodes.get(id)?.parentId };
  if (callbacks.includes('childrenOf')) tree.childrenOf = (id) => nodes.get(id)?.childIds;
  if (callbacks.includes('versionOf')) tree.versionOf = (id) => nodes.get(id)?.version;
  const app = new AppClient({ name: APP, url, tree });
  app.write(METHOD, {
    input: z.object({ id: z.string(), properties: z.object({ title: z.string() }) }),
    target: ({ id }) => id,
    run: ({ id, properties }) => (nodes.get(id)?.set(properties), { success: true }),
    prepareUndo({ id }) {
      const title = nodes.get(id)?.title ?? '';
      return () => nodes.get(id)?.set({ title });
    },
  });
  return app.connect();
}

/** Its own client, guard and undo. Only its worker and its components are stood in for. */
async function startNeos(
  { url }: AppPlan,
  nodes: Map<string, TreeNode>,
  importFromNeo: ImportFromNeo,
): Promise<void> {
  const neo = await importFromNeo<NeoGlobal>('src/Neo.mjs');
  Object.assign(neo.config, { neuralLinkUrl: url, appName: APP });
  Object.assign(neo, { currentWorker: { on() {} }, worker: { App: { id: APP } }, apps: {} });
  const client = await importFromNeo<{ isConnected: boolean }>('src/ai/Client.mjs');
  const find = (id: string): TreeNode | undefined => nodes.get(id);
  Object.assign(neo, { get: find, getComponent: find });
  while (!client.isConnected) await new Promise((resolve) => setTimeout(resolve, 10));
}
