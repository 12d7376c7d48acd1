import type { VNode } from 'preact';
import { Spread, WINDOW_SECONDS } from '../model/latency.js';
import type { Timeline } from '../model/timeline.js';
import { count, duration } from './format.js';
import { Card } from './parts.js';

/** Whole seconds over which the rate is taken. */
const RATE_SECONDS = 5;
const COLUMN = 100 / WINDOW_SECONDS;

const percent = (value: number): string => `${value.toFixed(2)}%`;

/** For each second of the last minute: the median and the 99th percentile, and below, how many calls. */
export function Plot({ timeline }: { timeline: Timeline }): VNode {
  const seconds = timeline.latency.window(timeline.now);
  const points = seconds.flatMap((spread, index) =>
    spread ? { index, spread, p50: spread.percentile(0.5), p99: spread.percentile(0.99) } : [],
  );
  const all = points.reduce((sum, { spread }) => sum.include(spread), new Spread());
  const recent = seconds.slice(-RATE_SECONDS - 1, -1);
  const rate = recent.reduce((sum, spread) => sum + (spread?.calls ?? 0), 0) / RATE_SECONDS;

  const lowest = Math.floor(Math.log10(Math.min(0.5, ...points.map(({ p50 }) => p50))));
  const highest = Math.ceil(Math.log10(Math.max(50, ...points.map(({ p99 }) => p99))));
  const y = (ms: number): string =>
    percent((100 * (highest - Math.log10(ms))) / (highest - lowest));
  const decades = Array.from({ length: highest - lowest + 1 }, (_, step) => 10 ** (lowest + step));
  const busiest = Math.max(5, ...points.map(({ spread }) => spread.calls));
  const bar = (index: number, calls: number, kind: string): VNode | false => {
    const height = Math.max(8, (100 * calls) / busiest);
    const place = { x: percent((index + 0.15) * COLUMN), y: percent(100 - height) };
    return (
      calls > 0 && (
        <rect class={kind} {...place} width={percent(0.7 * COLUMN)} height={percent(height)} />
      )
    );
  };

  const latency = (fraction: number): string =>
    all.calls ? duration(all.percentile(fraction)) : '–';
  const { text, show } = timeline.filter;
  const scope = text.trim() || show !== 'all' ? 'last minute, as filtered' : 'last minute';
  return (
    <Card title="Latency" as="plot" detail={<span class="faint">{scope}</span>}>
      <dl class="figures">
        <Figure name="calls a second" value={count(rate)} mark="calls" />
        <Figure name="median" value={latency(0.5)} mark="p50" />
        <Figure name="99th percentile" value={latency(0.99)} mark="p99" />
        <Figure name="refused or failed" value={count(all.failures)} mark="failures" />
      </dl>
      <svg class="durations" role="img" aria-label="Median and 99th percentile of each second">
        {decades.map((ms) => (
          <g key={ms}>
            <line class="grid" x1="0" x2="100%" y1={y(ms)} y2={y(ms)} />
            <text x="-8" y={y(ms)}>
              {duration(ms)}
            </text>
          </g>
        ))}
        {points.map(({ index, p50, p99 }) => {
          const x = percent((index + 0.5) * COLUMN);
          return (
            <g key={index}>
              <line class="range" x1={x} x2={x} y1={y(p50)} y2={y(p99)} />
              <circle class="p99" cx={x} cy={y(p99)} r="2" />
              <circle class="p50" cx={x} cy={y(p50)} r="2.75" />
            </g>
          );
        })}
      </svg>
      <svg class="volume" role="img" aria-label="Calls in each second">
        <text x="-8" y="25%">
          {count(busiest)}/s
        </text>
        <line class="grid" x1="0" x2="100%" y1="100%" y2="100%" />
        {points.map(({ index, spread }) => (
          <g key={index}>
            {bar(index, spread.calls, 'calls')}
            {bar(index, spread.failures, 'failures')}
          </g>
        ))}
      </svg>
      <p class="axis" aria-hidden="true">
        <span>60 s ago</span>
        <span>30 s</span>
        <span>now</span>
      </p>
    </Card>
  );
}

function Figure({ name, value, mark }: { name: string; value: string; mark: string }): VNode {
  return (
    <div>
      <dt>
        <i class={`mark ${mark}`} />
        {name}
      </dt>
      <dd>{value}</dd>
    </div>
  );
}
