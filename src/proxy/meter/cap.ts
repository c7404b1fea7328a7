// Whether a sandbox is under a cap. The mark outlasts the run, so what the agent has left running cannot spend later.

import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { writePrivateJson } from "../../support/json.ts";
import { proxyFiles } from "../files.ts";

export function isCapped(folder: string): boolean {
  return existsSync(proxyFiles(folder).cap);
}

export function setCapped(folder: string, hasCap: boolean): Promise<void> {
  const { cap } = proxyFiles(folder);
  return hasCap ? writePrivateJson(cap, { formatVersion: 1 }) : rm(cap, { force: true });
}
