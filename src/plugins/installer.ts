import type { OwnedFiles } from "../opencode/owned-files.ts";
import { pluginFile } from "./catalogue.ts";

/** A plugin in an OpenCode config folder, ready for `planInstall` or `planUninstall`. */
export function ownedPlugin(name: string, folder: string): OwnedFiles {
  const { path, text } = pluginFile(name);
  return { owner: `plugin-${name}`, folder, files: { [path]: text } };
}
