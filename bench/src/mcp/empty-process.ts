import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

// The least that a server on the SDK can do, for scale.
serveStdio(() => {
  const server = new McpServer({ name: 'empty', version: '0' });
  server.registerTool('nothing', {}, () => ({ content: [] }));
  return server;
});
