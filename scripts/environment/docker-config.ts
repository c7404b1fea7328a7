import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";

/** Makes an empty DOCKER_CONFIG folder in which the client finds buildx, as it cannot from a scratch home. */
export function makeDockerConfig(folder: string, pluginFolder: string | undefined): string {
  mkdirSync(folder, { recursive: true });
  if (pluginFolder) symlinkSync(pluginFolder, join(folder, "cli-plugins"));
  return folder;
}
