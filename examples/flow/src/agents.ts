import { listTree, read, write, type Method, type Tree } from '@cohabit/app-client';
import * as z from 'zod';
import { touches, useFlow, type Ends, type Step } from './store.js';

const flow = useFlow.getState;
const endsOf = ({ source, target }: Ends) => [source, target];
const edgesAt = (id: string) => flow().edges.filter((edge) => touches(edge, id));

/** Without what selecting and measuring change, which is no edit. An edge belongs to both ends. */
function shown({ id, data, position }: Step) {
  const edges = edgesAt(id).map(({ source, target }) => `${source}>${target}`);
  return { id, ...data, ...position, edges: edges.toSorted() };
}

export const tree: Tree = listTree(() => flow().nodes, shown);

/** Gives what puts back one node and its edges, and leaves the rest as it is by then. */
function restorer({ id }: { id: string }): () => void {
  const [place, edges] = [flow().nodes.findIndex((node) => node.id === id), edgesAt(id)];
  const node = flow().nodes.filter((each) => each.id === id);
  return () => {
    flow().remove(id);
    const nodes = flow().nodes.toSpliced(place, 0, ...node);
    useFlow.setState({ nodes, edges: [...flow().edges, ...edges] });
  };
}

const fields = z.object({ id: z.string(), label: z.string(), x: z.number(), y: z.number() });

export const methods: Record<string, Method> = {
  get_flow: read({
    description: 'Every node, with its edges as "source>target".',
    target: 'all',
    run: () => flow().nodes.map(shown),
  }),
  add_node: write({
    description: 'Adds a node, 180 wide, under a new id of your choice.',
    input: fields,
    target: () => ({ under: null }),
    run: (params) => (flow().add(params), params.id),
    creates: (id) => id,
    prepareUndo: () => (id) => id && flow().remove(id),
  }),
  update_node: write({
    description: 'Renames or moves a node.',
    input: fields.partial().required({ id: true }),
    target: ({ id }) => id,
    run: ({ id, ...changes }) => flow().update(id, changes),
    prepareUndo: restorer,
  }),
  remove_node: write({
    description: 'Deletes a node and its edges.',
    input: z.object({ id: z.string() }),
    target: ({ id }) => [id, ...edgesAt(id).flatMap(endsOf)],
    run: ({ id }) => flow().remove(id),
    prepareUndo: restorer,
  }),
  set_edge: write({
    description: 'Connects or disconnects two nodes.',
    input: z.object({ source: z.string(), target: z.string(), connected: z.boolean() }),
    target: (params) => endsOf(params),
    run: (params) => flow()[params.connected ? 'connect' : 'disconnect'](params),
    prepareUndo: ({ source }) => restorer({ id: source }),
  }),
};
