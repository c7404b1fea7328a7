import { join } from "node:path";
import { homeFolder } from "../support/paths.ts";
import type { Environment } from "../support/process.ts";

/** OpenCode's global folders. It follows XDG on every platform. */
export interface OpenCodeFolders {
  readonly config: string;
  readonly data: string;
  readonly state: string;
  readonly cache: string;
}

export function openCodeFolders(env: Environment = process.env): OpenCodeFolders {
  const folder = (override: string | undefined, fallback: string): string =>
    join(override || join(homeFolder(env), fallback), "opencode");
  return {
    config: folder(env.XDG_CONFIG_HOME, ".config"),
    data: folder(env.XDG_DATA_HOME, ".local/share"),
    state: folder(env.XDG_STATE_HOME, ".local/state"),
    cache: folder(env.XDG_CACHE_HOME, ".cache"),
  };
}
