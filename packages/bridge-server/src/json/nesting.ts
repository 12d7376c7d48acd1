const [QUOTE, BACKSLASH] = [0x22, 0x5c];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/**
 * JSON text with a 0 for each value that nests more than `levels` deep, or undefined if none does.
 * It comes before parsing, which takes seconds and a gigabyte for a frame of nothing but brackets.
 */
export function withoutDeepParts(text: string, levels: number): string | undefined {
  let kept: string | undefined;
  let keptUpTo = 0;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if (code === OPEN_ARRAY || code === OPEN_OBJECT) {
      if (depth++ === levels) kept = `${kept ?? ''}${text.slice(keptUpTo, at)}0`;
    } else if ((code === CLOSE_ARRAY || code === CLOSE_OBJECT) && --depth === levels) {
      keptUpTo = at + 1;
    }
  }
  return kept === undefined || depth > levels ? kept : kept + text.slice(keptUpTo);
}

function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return text.length;
}
