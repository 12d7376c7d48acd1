import { useConnected, useMethods, useOverlay, useTree } from '@cohabit/app-client/react';
import { Background, Controls, Panel, ReactFlow } from '@xyflow/react';
import type { ReactElement } from 'react';
import { methods, tree } from './agents.js';
import { StepNode } from './step-node.js';
import { useFlow } from './store.js';

const nodeTypes = { step: StepNode };

export function Editor(): ReactElement {
  const { nodes, edges, onNodesChange, onEdgesChange, connect, add } = useFlow();
  useTree(tree);
  useMethods(methods);
  useOverlay();
  const isConnected = useConnected();

  return (
    <ReactFlow
      {...{ nodes, edges, nodeTypes, onNodesChange, onEdgesChange }}
      onConnect={connect}
      fitView
      fitViewOptions={{ maxZoom: 1 }}
    >
      <Background />
      <Controls />
      <Panel position="top-left">
        <button
          onClick={() =>
            add({
              id: `node-${Date.now().toString(36)}`,
              label: 'New step',
              x: nodes.length * 30,
              y: 220,
            })
          }
        >
          Add a step
        </button>
        <output>{isConnected ? 'Open to agents' : 'Waiting for a Bridge'}</output>
      </Panel>
    </ReactFlow>
  );
}
