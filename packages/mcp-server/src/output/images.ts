import { isJsonObject } from '@cohabit/envelope-protocol';
import type { ImageContent } from '@modelcontextprotocol/server';
import { MAX_IMAGE_CHARS } from '../limits.js';

/** A result as text, and the images that were taken out of it. */
export interface Rendered {
  text: string;
  images: ImageContent[];
}

/** The kinds that models take, by how their base64 starts. A wrong label fails a host's whole request. */
const SIGNATURES = Object.entries({
  iVBORw0KGg: 'image/png',
  '/9j/': 'image/jpeg',
  R0lGOD: 'image/gif',
  UklGR: 'image/webp',
});

/** An image is a data URL, or MCP's own `{type: 'image', data}`, anywhere in the result. */
export function rendered(result: unknown): Rendered {
  const text = JSON.stringify(result);
  if (!text.includes('"data:image/') && !text.includes('"type":"image"'))
    return { text, images: [] };

  const images: ImageContent[] = [];
  const standIn = (data: unknown): string | undefined => {
    const image = typeof data === 'string' ? imageOf(data) : undefined;
    if (!image) return undefined;
    if (image.data.length <= MAX_IMAGE_CHARS) return `(image ${images.push(image)}, attached)`;
    const megabytes = (chars: number): string => (chars / 2 ** 20).toFixed(1);
    return `(an image of ${megabytes(image.data.length)} MB, left out: the limit is ${megabytes(MAX_IMAGE_CHARS)} MB, so ask for a smaller one)`;
  };
  const withStandIns = (_key: string, value: unknown): unknown => {
    if (typeof value === 'string') return standIn(base64In(value)) ?? value;
    const data = isJsonObject(value) && value.type === 'image' && standIn(value.data);
    return data ? { ...value, data } : value;
  };
  return { text: JSON.stringify(result, withStandIns), images };
}

function base64In(url: string): string | undefined {
  const [prefix] = /^data:image\/[^,]{1,100};base64,/.exec(url) ?? [];
  return prefix && url.slice(prefix.length);
}

function imageOf(base64: string): ImageContent | undefined {
  const [, mimeType] = SIGNATURES.find(([start]) => base64.startsWith(start)) ?? [];
  if (!mimeType) return undefined;
  // Through bytes, since MCP refuses the line breaks that some encoders add.
  return { type: 'image', mimeType, data: Buffer.from(base64, 'base64').toString('base64') };
}
