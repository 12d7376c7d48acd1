export interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export function viewport(): Box {
  return { left: 0, top: 0, right: document.documentElement.clientWidth, bottom: innerHeight };
}

/** Undefined when nothing of it is within all of `frames`. */
export function clipped(box: Box, frames: readonly Box[]): Box | undefined {
  let { left, top, right, bottom } = box;
  for (const frame of frames) {
    left = Math.max(left, frame.left);
    top = Math.max(top, frame.top);
    right = Math.min(right, frame.right);
    bottom = Math.min(bottom, frame.bottom);
  }
  return right > left && bottom > top ? { left, top, right, bottom } : undefined;
}

/** The ancestors that cut off what scrolls or overflows out of them. */
export function clippersOf(inner: Element): Element[] {
  const clippers: Element[] = [];
  for (let outer = containerOf(inner); outer; outer = containerOf(outer)) {
    if (outer === document.body || outer === document.documentElement) break;
    if (getComputedStyle(outer).overflow !== 'visible') clippers.push(outer);
  }
  return clippers;
}

function containerOf(inner: Element): Element | null {
  const { position } = getComputedStyle(inner);
  if (position === 'fixed') return null;
  if (position === 'absolute' && inner instanceof HTMLElement) return inner.offsetParent;
  const parent = inner.assignedSlot ?? inner.parentNode;
  return parent instanceof ShadowRoot ? parent.host : parent instanceof Element ? parent : null;
}
