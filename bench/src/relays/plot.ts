import { duration } from '../table.js';

export interface Panel {
  title: string;
  /** The first is ours. */
  bars: { name: string; ms: number }[];
}

const [PANEL_WIDTH, LABEL_WIDTH, LONGEST_BAR, ROW_HEIGHT, MARGIN] = [380, 76, 220, 22, 16];

/** An SVG of two panels to a row. Each has a linear scale of its own, from zero. */
export function plot(title: string, panels: readonly Panel[]): string {
  const panelHeight = (Math.max(...panels.map(({ bars }) => bars.length)) + 2) * ROW_HEIGHT;
  const top = MARGIN + 2 * ROW_HEIGHT;
  const [width, height] = [
    2 * PANEL_WIDTH + MARGIN,
    top + Math.ceil(panels.length / 2) * panelHeight - ROW_HEIGHT,
  ];
  const groups = panels.map((panel, n) => {
    const [x, y] = [MARGIN + (n % 2) * PANEL_WIDTH, top + Math.floor(n / 2) * panelHeight];
    return `<g transform="translate(${x} ${y})">\n${drawn(panel)}\n</g>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="system-ui, sans-serif" font-size="13" fill="#1f2328" role="img">
<title>${title}</title>
<rect width="100%" height="100%" fill="#fff"/>
<text x="${MARGIN}" y="${MARGIN + 12}" font-size="16" font-weight="600">${title}</text>
${groups.join('\n')}
</svg>
`;
}

function drawn({ title, bars }: Panel): string {
  const longest = Math.max(...bars.map(({ ms }) => ms));
  const rows = bars.map(({ name, ms }, n) => {
    const [length, y] = [Math.round((LONGEST_BAR * ms) / longest), (n + 1) * ROW_HEIGHT];
    const bar = `<rect x="${LABEL_WIDTH}" y="${y - 12}" width="${length}" height="15" fill="${n === 0 ? '#0969da' : '#afb8c1'}"/>`;
    return `<text y="${y}">${name}</text>${bar}<text x="${LABEL_WIDTH + length + 6}" y="${y}">${duration(ms)}</text>`;
  });
  return [`<text font-weight="600">${title}</text>`, ...rows].join('\n');
}
