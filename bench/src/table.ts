const threeDigits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

export function figure(value: number): string {
  return threeDigits.format(value);
}

export function duration(ms: number): string {
  return ms < 1 ? `${figure(ms * 1000)} µs` : `${figure(ms)} ms`;
}

export function ratio(value: number): string {
  return `${value < 10 ? value.toFixed(2) : figure(value)}x`;
}

/** Markdown, so that the docs can take a table as it is. */
export function startTable(title: string, header: readonly string[]): void {
  console.log(`\n## ${title}\n`);
  printRow(header);
  printRow(header.map(() => '---'));
}

export function printRow(cells: readonly string[]): void {
  console.log(`| ${cells.join(' | ')} |`);
}
