// The part of WebMCP that is used here. Its drafts and polyfills differ, so this is the looser form.

export interface Tool {
  readonly name: string;
  readonly description?: string;
  /** JSON Schema, or its text. */
  readonly inputSchema?: object | string | null;
  readonly annotations?: { readonly readOnlyHint?: boolean } | null;
}

export interface ModelContext extends EventTarget {
  getTools(): Promise<readonly Tool[]>;
  executeTool(tool: Tool, input: object, options: { signal?: AbortSignal }): Promise<unknown>;
}

export function modelContextOf(page: object): ModelContext | undefined {
  const context = 'modelContext' in page ? page.modelContext : undefined;
  return isModelContext(context) ? context : undefined;
}

function isModelContext(context: unknown): context is ModelContext {
  return context instanceof EventTarget && 'getTools' in context && 'executeTool' in context;
}
