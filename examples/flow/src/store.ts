// An ordinary React Flow store. It knows nothing of Cohabit.
import { addEdge } from '@xyflow/react';
import type { Edge, Node, OnEdgesChange, OnNodesChange } from '@xyflow/react';
import { create, type StoreApi, type UseBoundStore } from 'zustand';

export type Step = Node<{ label: string }, 'step'>;
export type Fields = { label: string; x: number; y: number };
export type Ends = { source: string; target: string };

export interface Flow {
  nodes: Step[];
  edges: Edge[];
  onNodesChange: OnNodesChange<Step>;
  onEdgesChange: OnEdgesChange;
  add: (fields: Fields) => string;
  update: (id: string, fields: Partial<Fields>) => void;
  remove: (id: string) => void;
  connect: (ends: Ends) => void;
  disconnect: (ends: Ends) => void;
}

let lastNumber = 0;

function step({ label, x, y }: Fields): Step {
  return { id: `node-${++lastNumber}`, type: 'step', data: { label }, position: { x, y } };
}

export const useFlow: UseBoundStore<StoreApi<Flow>> = create<Flow>((set, get) => ({
  nodes: [
    step({ label: 'Build', x: 0, y: 80 }),
    step({ label: 'Test', x: 260, y: 80 }),
    step({ label: 'Publish', x: 520, y: 80 }),
  ],
  edges: addEdge({ id: 'first', source: 'node-1', target: 'node-2' }, []),
  onNodesChange: (changes) => set({ nodes: changes.applyTo(get().nodes) }),
  onEdgesChange: (changes) => set({ edges: changes.applyTo(get().edges) }),
  add(fields) {
    const added = step(fields);
    set({ nodes: [...get().nodes, added] });
    return added.id;
  },
  update(id, fields) {
    const updated = (node: Step): Step => {
      const { label, x, y } = { ...node.data, ...node.position, ...fields };
      return { ...node, data: { label }, position: { x, y } };
    };
    set({ nodes: get().nodes.map((node) => (node.id === id ? updated(node) : node)) });
  },
  remove(id) {
    const nodes = get().nodes.filter((node) => node.id !== id);
    set({ nodes, edges: get().edges.filter((edge) => !touches(edge, id)) });
  },
  connect({ source, target }) {
    const connection = { source, target, sourceHandle: null, targetHandle: null };
    set({ edges: addEdge(connection, get().edges) });
  },
  disconnect({ source, target }) {
    set({ edges: get().edges.filter((edge) => edge.source !== source || edge.target !== target) });
  },
}));

export function touches({ source, target }: Ends, id: string): boolean {
  return source === id || target === id;
}
