// The makers' packages of the built-in agents. The tests have no network, so they serve these as npm's registry does.

import { existsSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { join } from "node:path";
import { bunPackages } from "../src/adapters/agent/install.ts";
import { CLAUDE } from "../src/adapters/claude/agent.ts";
import { CODEX } from "../src/adapters/codex/agent.ts";
import { GEMINI } from "../src/adapters/gemini/agent.ts";
import { npmArchitecture } from "../src/adapters/shared/container.ts";
import { terminalEvents } from "../src/cli/output/events.ts";
import { lock } from "../src/support/lock.ts";
import { run } from "../src/support/process.ts";
import { CACHE } from "./environment/cache.ts";

const FOLDER = join(CACHE, "agents");
const CPU = npmArchitecture("An agent", process.arch.replace("x64", "amd64"));

const VERSIONS: Readonly<Record<string, string>> = {
  [`@anthropic-ai/claude-code-linux-${CPU}`]: CLAUDE.defaultVersion,
  "@openai/codex": `${CODEX.defaultVersion}-linux-${CPU}`,
  "@google/gemini-cli": GEMINI.defaultVersion,
  [bunPackages(CPU, "glibc")[0] ?? ""]: Bun.version,
};

export async function downloadAgents(): Promise<void> {
  await mkdir(FOLDER, { recursive: true });
  using _held = await lock(`${FOLDER}.lock`);
  for (const [name, version] of Object.entries(VERSIONS)) {
    const path = tarballOf(name);
    if (existsSync(path)) continue;
    await terminalEvents.step(`Downloading ${name} ${version}`, async () => {
      const url = await run([process.execPath, "info", `${name}@${version}`, "dist.tarball"], { cwd: import.meta.dir });
      await run(["curl", "--fail", "--silent", "--show-error", "--location", "--output", `${path}.new`, url.trim()]);
      await rename(`${path}.new`, path);
    });
  }
}

export function serveAgents(): Bun.Server<undefined> {
  return Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch({ url }) {
      const { origin, pathname } = new URL(url);
      const [name = "", file] = decodeURIComponent(pathname.slice(1)).split("/-/");
      const version = VERSIONS[name];
      if (!version) return new Response("Not found", { status: 404 });
      if (file) return new Response(Bun.file(tarballOf(name)));
      const dist = { tarball: `${origin}/${name}/-/package.tgz` };
      return Response.json({
        name,
        "dist-tags": { latest: version },
        versions: { [version]: { name, version, dist } },
      });
    },
  });
}

function tarballOf(name: string): string {
  return join(FOLDER, `${name.replace("@", "").replace("/", "-")}-${VERSIONS[name]}.tgz`);
}
