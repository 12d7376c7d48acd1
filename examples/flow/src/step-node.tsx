import { PERSON } from '@cohabit/app-client';
import { useHolder, useTakeOver } from '@cohabit/app-client/react';
import { Handle, Position, type NodeProps } from '@xyflow/react';
import { useState, type ReactElement } from 'react';
import { useFlow, type Step } from './store.js';

export function StepNode({ id, data, dragging }: NodeProps<Step>): ReactElement {
  const update = useFlow((flow) => flow.update);
  const [isTyping, setTyping] = useState(false);
  useTakeOver(id, dragging || isTyping);
  const holder = useHolder(id);
  const isMine = holder?.sessionId === PERSON.sessionId;

  return (
    <div className="step" data-holder={holder && (isMine ? 'person' : 'agent')}>
      <Handle type="target" position={Position.Left} />
      <span className="holder">{isMine ? 'you' : holder?.agentId}</span>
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
