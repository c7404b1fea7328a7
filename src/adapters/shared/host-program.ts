// The version of a tool that the user has on PATH.

import { realpath, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import * as v from "valibot";
import type { Events } from "../../support/events.ts";
import { readJson, writePrivateJson } from "../../support/json.ts";
import { stateFolder } from "../../support/paths.ts";
import { tryRun } from "../../support/process.ts";

const VERSION_TIMEOUT_MS = 30_000;

const HostProgram = v.object({
  formatVersion: v.literal(1),
  path: v.string(),
  stamp: v.string(),
  version: v.string(),
  /** Of the executable, when it may be copied and is a Linux build of the tool itself, not a shim. */
  contentHash: v.optional(v.string()),
});
export type HostProgram = v.InferOutput<typeof HostProgram>;

interface WantedProgram {
  readonly name: string;
  /** What a sandbox gets otherwise, for people. */
  readonly fallback: string;
  /** Its executable can go into an image as it is. */
  readonly isCopied?: boolean;
}

const found = new Map<string, Promise<HostProgram | undefined>>();

/** Looked up once: a shim is slow to ask, and its answer cannot be stored. */
export function findHostProgram(wanted: WantedProgram, events: Events): Promise<HostProgram | undefined> {
  const program = found.get(wanted.name) ?? inspect(wanted, events);
  found.set(wanted.name, program);
  return program;
}

async function inspect({ name, fallback, isCopied }: WantedProgram, events: Events): Promise<HostProgram | undefined> {
  const command = Bun.which(name);
  if (!command) return undefined;
  const path = await realpath(command);
  const { size, mtimeMs, ino } = await stat(path);
  const stamp = `${size} ${mtimeMs} ${ino}`;
  // Asking can take over a second. A damaged cache only means asking again.
  const cachePath = join(stateFolder(), `cache/host-${name}.json`);
  const cached = await readJson(HostProgram, cachePath).catch(() => undefined);
  if (cached?.path === path && cached.stamp === stamp) return cached;

  const { stdout } = await tryRun([command, "--version"], {
    cwd: "/",
    signal: AbortSignal.timeout(VERSION_TIMEOUT_MS),
  });
  const version = /\d+\.\d+\.\d+[\w.+-]*/.exec(stdout.toString())?.[0];
  if (!version) {
    events.warn(`${command} does not tell its version, so the sandbox gets ${fallback}`);
    return undefined;
  }
  const magic = await Bun.file(path).slice(0, 4).text();
  // A shim stays the same when what it starts is upgraded. A package's own script is written anew.
  const isShim = !basename(path).startsWith(name) || (magic.startsWith("#!") && !path.includes("/node_modules/"));
  const contentHash = isCopied && !isShim && magic === "\x7fELF" ? await hashFile(path) : undefined;
  const program = { formatVersion: 1, path, stamp, version, contentHash } as const;
  if (!isShim) await writePrivateJson(cachePath, program);
  return program;
}

async function hashFile(path: string): Promise<string> {
  const hasher = new Bun.CryptoHasher("sha256");
  for await (const chunk of Bun.file(path).stream()) hasher.update(chunk);
  return hasher.digest("hex");
}
