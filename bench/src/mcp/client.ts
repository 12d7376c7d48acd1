import { fileURLToPath } from 'node:url';
import { Client, type Transport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import * as z from 'zod';

export const EMPTY_SERVER: string = fileURLToPath(new URL('empty-process.js', import.meta.url));

export function stdio(...args: string[]): Transport {
  const env = { COHABIT_HOME: process.env.COHABIT_HOME ?? '' };
  return new StdioClientTransport({ command: process.execPath, args, env, stderr: 'ignore' });
}

export async function connectClient(transport: Transport): Promise<Client> {
  const client = new Client({ name: 'bench', version: '0' });
  await client.connect(transport);
  return client;
}

export async function withClient(
  transport: Transport,
  use: (client: Client) => Promise<unknown>,
): Promise<void> {
  const client = await connectClient(transport);
  await use(client).finally(() => client.close());
}

export async function call(
  client: Client,
  name: string,
  args: Record<string, unknown>,
): Promise<unknown> {
  const { isError, content, structuredContent } = await client.callTool({ name, arguments: args });
  if (isError) throw new Error(JSON.stringify(content));
  return structuredContent;
}

export async function join(client: Client): Promise<string> {
  return z.object({ writer: z.string() }).parse(await call(client, 'join', { label: 'bench' }))
    .writer;
}
