const twoDigits = new Intl.NumberFormat('en', { maximumSignificantDigits: 2 });
const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });

export function count(value: number): string {
  return (value < 10 ? twoDigits : whole).format(value);
}

export function duration(ms: number): string {
  if (ms >= 100_000) return `${count(ms / 60_000)} min`;
  return ms >= 1000 ? `${count(ms / 1000)} s` : `${count(ms)} ms`;
}

/** For a time that counts down or up as one looks. */
export function span(ms: number): string {
  const seconds = Math.max(0, Math.ceil(ms / 1000));
  if (seconds < 100) return `${seconds} s`;
  return seconds < 6000 ? `${Math.round(seconds / 60)} min` : `${count(seconds / 3600)} h`;
}
