import { useTakeOver } from '@cohabit/app-client/react';
import { Handle, Position, type NodeProps } from '@xyflow/react';
import { useState, type ReactElement } from 'react';
import { useFlow, type Step } from './store.js';

export function StepNode({ id, data, dragging }: NodeProps<Step>): ReactElement {
  const update = useFlow((flow) => flow.update);
  const [isTyping, setTyping] = useState(false);
  useTakeOver(id, dragging || isTyping);

  return (
    <div className="step" data-cohabit-id={id}>
      <Handle type="target" position={Position.Left} />
      <span className="id">{id}</span>
      <input
        className="nodrag"
        aria-label={`Label of ${id}`}
        value={data.label}
        onChange={({ target }) => update(id, { label: target.value })}
        onFocus={() => setTyping(true)}
        onBlur={() => setTyping(false)}
      />
      <Handle type="source" position={Position.Right} />
    </div>
  );
}
