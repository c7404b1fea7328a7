// Asks the installed OpenCode which models it can use.

import { mkdir, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import * as v from "valibot";
import { commandFailure, run, spawn } from "../support/process.ts";
import { temporaryFolder } from "../support/temporary.ts";
import type { ConfigFile } from "./config-file.ts";
import type { ListedModel } from "./variants-cache.ts";

const PROVIDER_SETTINGS = ["provider", "providers", "enabled_providers", "disabled_providers"];

const Version1Model = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ providerID: v.string(), id: v.string(), variants: v.optional(v.record(v.string(), v.unknown()), {}) }),
  v.transform(({ providerID, id, variants }) => ({ provider: providerID, id, variants: Object.keys(variants) })),
);

const Version2Model = v.pipe(
  v.object({ providerID: v.string(), id: v.string(), variants: v.optional(v.array(v.object({ id: v.string() })), []) }),
  v.transform(({ providerID, id, variants }) => ({ provider: providerID, id, variants: variants.map(({ id }) => id) })),
);
const Version2Answer = v.pipe(v.string(), v.parseJson(), v.object({ data: v.array(Version2Model) }));

/**
 * OpenCode rewrites the config that it loads and starts the plugins in it, so it is given a scratch copy
 * of the provider settings alone. It still sees the user's logins.
 */
export async function askOpenCodeForModels(files: readonly ConfigFile[], signal: AbortSignal): Promise<ListedModel[]> {
  const scratch = (await temporaryFolder()).path;
  try {
    await mkdir(join(scratch, "opencode"));
    for (const file of files) await Bun.write(join(scratch, "opencode", basename(file.path)), providerSettings(file));
    const env = { PWD: scratch, XDG_CONFIG_HOME: scratch, npm_config_offline: "true" };
    const version = await run(["opencode", "--version"], { cwd: scratch, env, signal });
    const ask = async (...args: string[]): Promise<string> => {
      // OpenCode drops what a pipe has not taken by the time it exits.
      const [argv, answer] = [["opencode", ...args], join(scratch, "answer")];
      const streams = { stdin: "ignore", stdout: Bun.file(answer), stderr: "pipe" } as const;
      const child = spawn(argv, { cwd: scratch, env: { ...process.env, ...env }, signal, ...streams });
      const [stderr, exitCode] = await Promise.all([child.stderr.text(), child.exited]);
      if (exitCode !== 0) throw commandFailure(argv, { exitCode, stderr });
      return Bun.file(answer).text();
    };
    if (/^\d/.test(version)) return parseVerboseListing(await ask("models", "--verbose", "--pure"));
    return v.parse(Version2Answer, await ask("api", "--standalone", "GET", "/api/model")).data;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** Version 1 prints each model's name on a line, then its details as indented JSON. */
function parseVerboseListing(text: string): ListedModel[] {
  return v.parse(v.array(Version1Model), text.match(/^\{$.*?^\}$/gms) ?? []);
}

function providerSettings({ path, config }: ConfigFile): string {
  const text = JSON.stringify(Object.fromEntries(PROVIDER_SETTINGS.map((key) => [key, config[key]])));
  // A relative `{file:…}` starts at the real config's folder.
  return text.replace(/\{file:(?![~/])/g, () => `{file:${JSON.stringify(dirname(path)).slice(1, -1)}/`);
}
