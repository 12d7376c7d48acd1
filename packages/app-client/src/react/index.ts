'use client';

export { useApp } from './context.js';
export { useMethods, useRead, useWrite } from './methods.js';
export { CohabitProvider, type CohabitProviderProps } from './provider.js';
export { useTree } from './tree.js';
export { useConnected, useHolder, useStandsBy, type Holder } from './watching.js';
export { useTakeOver } from './use-take-over.js';
export { useOverlay } from './use-overlay.js';
