import { UsageError } from "../support/errors.ts";
import { bundlePlugins } from "./bundle.macro.ts" with { type: "macro" };

export interface PluginFile {
  /** Relative to an OpenCode config folder, such as `plugins/patchlab-handoff.js`. */
  readonly path: string;
  readonly text: string;
}

const BUNDLES: ReadonlyMap<string, string> = new Map(Object.entries(bundlePlugins()));

export const PLUGIN_NAMES: readonly string[] = [...BUNDLES.keys()];

export function pluginFile(name: string): PluginFile {
  const text = BUNDLES.get(name);
  if (text === undefined) throw new UsageError(`Unknown plugin ${name}`, `The plugins are ${PLUGIN_NAMES.join(", ")}`);
  return { path: `plugins/patchlab-${name}.js`, text };
}
