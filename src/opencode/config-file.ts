// The one way in which patchlab reads and changes OpenCode's config files.

import { readdir, realpath, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { messageOf, PatchlabError } from "../support/errors.ts";
import type { Events } from "../support/events.ts";
import { readBytes, unlessMissing, writeAtomically } from "../support/files.ts";
import { lock } from "../support/lock.ts";
import { stateFolder } from "../support/paths.ts";
import type { Environment } from "../support/process.ts";
import { FILE_LIMITS } from "../support/read-file.ts";
import { type ConfigText, type JsonObject, parseConfig } from "./config-text.ts";

/** OpenCode's global config folder, or the root of a project. */
export interface ConfigLocation {
  readonly scope: "global" | "project";
  readonly folder: string;
}

export interface ConfigFile extends ConfigText {
  /** When false, `text` is what a new file starts with. */
  readonly exists: boolean;
  readonly config: JsonObject;
}

export interface ConfigChange {
  readonly path: string;
  /** `undefined` when the file is new. */
  readonly before: string | undefined;
  readonly after: string;
}

/** Later names win. */
const FILE_NAMES = {
  global: ["config.json", "opencode.json", "opencode.jsonc"],
  project: ["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"],
} as const;

/** OpenCode rewrites a file that lacks `$schema`. */
export const NEW_CONFIG = '{\n  "$schema": "https://opencode.ai/config.json"\n}\n';
const BACKUPS_KEPT = 20;

/** The config files that exist in a location, the one that has precedence last. */
export async function readConfigFiles({ scope, folder }: ConfigLocation): Promise<ConfigFile[]> {
  const paths = FILE_NAMES[scope].map((name) => join(folder, name));
  const targets = await Promise.all(paths.map((path) => unlessMissing(realpath(path))));
  // Two names may be links to one file.
  const distinct = paths.filter((_, index) => targets[index] && targets.lastIndexOf(targets[index]) === index);
  return Promise.all(distinct.map(readConfigFile));
}

/** Like `readConfigFiles`, but always ending with the file that new settings go to, even if it is yet to be made. */
export async function readConfigForEditing(location: ConfigLocation): Promise<ConfigFile[]> {
  const files = await readConfigFiles(location);
  // OpenCode 2 does not read config.json.
  if (files.some((file) => basename(file.path) !== "config.json")) return files;
  return [...files, await readConfigFile(join(location.folder, "opencode.json"))];
}

export async function readConfigFile(path: string): Promise<ConfigFile> {
  const bytes = await readBytes(path, FILE_LIMITS.toolConfig);
  const text = bytes ? decode(path, bytes) : NEW_CONFIG;
  return { path, text, exists: bytes !== undefined, config: parseConfig({ path, text }) };
}

/** A config's text, empty if it cannot be opened. Only one that is beyond our limits is an error. */
export async function peekAtConfig(path: string): Promise<string> {
  try {
    return (await readBytes(path, FILE_LIMITS.toolConfig))?.toString() ?? "";
  } catch (error) {
    if (error instanceof PatchlabError) throw error;
    return "";
  }
}

export interface EditOptions {
  readonly dryRun?: boolean;
  readonly env?: Environment;
  readonly events?: Events;
}

/** One lock covers all config files, since links can give a file many names. A dry run takes none. */
export async function lockConfig({ dryRun, env, events }: EditOptions): Promise<Disposable | undefined> {
  if (dryRun) return undefined;
  const path = join(stateFolder(env), "locks/opencode-config");
  return lock(path, () => events?.info("Waiting for another patchlab to finish editing OpenCode's config"));
}

/** Take `lockConfig` before reading what this replaces. */
export async function saveConfigChange({ path, before, after }: ConfigChange, env?: Environment): Promise<void> {
  if (before !== undefined) await backUp(path, before, env);
  await writeAtomically(path, after).catch((cause: unknown) => {
    throw new PatchlabError(`Cannot write ${path}: ${messageOf(cause)}`, { cause });
  });
}

async function backUp(path: string, text: string, env: Environment | undefined): Promise<void> {
  const folder = join(stateFolder(env), "backups", Bun.SHA256.hash(path, "hex").slice(0, 12));
  const name = `${new Date().toISOString().replaceAll(":", "-")}-${basename(path)}`;
  // A config may hold API keys.
  await writeAtomically(join(folder, name), text, 0o600);
  const outdated = (await readdir(folder)).sort().slice(0, -BACKUPS_KEPT);
  await Promise.all(outdated.map((old) => rm(join(folder, old))));
}

function decode(path: string, bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch (cause) {
    throw new PatchlabError(`${path} is not UTF-8 text`, { hints: ["Save it as UTF-8 and try again"], cause });
  }
}
