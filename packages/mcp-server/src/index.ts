export { CohabitMcp } from './cohabit-mcp.js';
export type { CallRecord, McpOptions } from './options.js';
