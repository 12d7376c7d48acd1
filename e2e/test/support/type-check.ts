import { join } from 'node:path';
import ts from 'typescript';
import { REPOSITORY } from './processes.js';

const options: ts.CompilerOptions = {
  strict: true,
  noEmit: true,
  skipLibCheck: true,
  target: ts.ScriptTarget.ES2023,
  module: ts.ModuleKind.NodeNext,
  types: ['node'],
  jsx: ts.JsxEmit.ReactJSX,
  // Its package.json points at the build, whose classes are not those of the source.
  paths: { '#preloaded': [join(REPOSITORY, 'packages/app-client/src/preloaded-node.ts')] },
  typeRoots: [join(REPOSITORY, 'node_modules/@types')],
};

/** Parsing the libraries is most of the work. */
const libraries = new Map<string, ts.SourceFile | undefined>();

/** Compiles the sources, by path from the repository's root, in place of what is on disk. */
export function typeErrors(sources: Record<string, string>, roots = Object.keys(sources)) {
  const absolute = (path: string) => join(REPOSITORY, path);
  const files = new Map(Object.entries(sources).map(([path, text]) => [absolute(path), text]));
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => files.get(path) ?? ts.sys.readFile(path);
  host.fileExists = (path) => files.has(path) || ts.sys.fileExists(path);
  const parse = host.getSourceFile.bind(host);
  host.getSourceFile = (path, ...rest) => {
    if (!path.includes('/node_modules/')) return parse(path, ...rest);
    if (!libraries.has(path)) libraries.set(path, parse(path, ...rest));
    return libraries.get(path);
  };
  const program = ts.createProgram(roots.map(absolute), options, host);
  return ts.getPreEmitDiagnostics(program).map(({ file, start = 0, messageText }) => ({
    file: file?.fileName.slice(REPOSITORY.length) ?? '',
    line: (file?.getLineAndCharacterOfPosition(start).line ?? -1) + 1,
    message: ts.flattenDiagnosticMessageText(messageText, '\n'),
  }));
}

/** Compiles a snippet, and gives the lines that fail beside those that say they should. */
export function linesThatFail(source: string) {
  const lines = source.split('\n');
  const errors = typeErrors({ 'e2e/test/snippet.ts': source });
  return {
    actual: [...new Set(errors.map(({ line, message }) => lines[line - 1] ?? message))],
    expected: lines.filter((line) => line.endsWith('// wrong')),
  };
}
