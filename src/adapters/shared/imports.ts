// The imports in the text of a JavaScript or TypeScript file.
import { isBuiltin } from "node:module";
import { messageOf } from "../../support/errors.ts";
import { trace } from "../../support/trace.ts";

export const JAVASCRIPT = /\.[cm]?[jt]sx?$/;

/** What the file loads when it runs, apart from the runtime's own modules. One that does not parse loads nothing. */
export function importsOf(path: string, text: string): string[] {
  const isRuntimeModule = (name: string): boolean => /^bun(:|$)/.test(name) || isBuiltin(name);
  // The scanner adds React to any file with JSX in it.
  const isWritten = (name: string): boolean => new RegExp(quoted(name)).test(text);
  return [...new Set(scan(path, text))].filter((name) => !isRuntimeModule(name) && isWritten(name));
}

export function isPackageName(specifier: string): boolean {
  return !/^([./#]|\w+:)/.test(specifier);
}

/** By the text, because the scanner does not say where an import stands. */
export function replaceImport(text: string, specifier: string, replacement: string): string {
  const statement = new RegExp(String.raw`(\b(?:from|import|require)\s*\(?\s*)${quoted(specifier)}`, "g");
  return text.replace(statement, (_, start: string) => start + JSON.stringify(replacement));
}

function scan(path: string, text: string): string[] {
  try {
    // The scanner, unlike the runtime, refuses a `#!` line.
    const code = text.replace(/^\uFEFF?#!.*/, "");
    return new Bun.Transpiler({ loader: loaderFor(path) }).scanImports(code).map((found) => found.path);
  } catch (error) {
    trace(`Cannot read the imports of ${path}: ${messageOf(error)}`);
    return [];
  }
}

function quoted(specifier: string): string {
  return `["'\`]${RegExp.escape(specifier)}["'\`]`;
}

function loaderFor(path: string): Bun.JavaScriptLoader {
  if (path.endsWith("tsx")) return "tsx";
  return path.endsWith("ts") ? "ts" : "jsx";
}
