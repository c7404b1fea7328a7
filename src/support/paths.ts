import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Environment } from "./process.ts";

export function homeFolder(env: Environment = process.env): string {
  return env.HOME || homedir();
}

/** Where everything that patchlab stores lives. */
export function stateFolder(env: Environment = process.env): string {
  return join(resolve(env.PATCHLAB_HOME || homeFolder(env)), ".patchlab");
}
