export function find<Found extends Element>(
  parent: ParentNode,
  selector: string,
  kind: new () => Found,
): Found {
  const found = parent.querySelector(selector);
  if (found instanceof kind) return found;
  throw new Error(`The page has no ${selector}.`);
}

export function part(parent: ParentNode, selector: string): HTMLElement {
  return find(parent, selector, HTMLElement);
}

export function fromTemplate(name: string): HTMLElement {
  const { content } = find(document, `#${name}-template`, HTMLTemplateElement);
  return part(document.importNode(content, true), '*');
}

/** Leaves in place the children that already are, since moving one takes the focus out of it. */
export function arrange(parent: HTMLElement, children: readonly HTMLElement[]): void {
  const wanted = new Set<Element>(children);
  for (const child of Array.from(parent.children)) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}
