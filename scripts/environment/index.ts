import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Environment, startAttached } from "../../src/support/process.ts";
import { downloadAgents } from "../agent-packages.ts";
import { build } from "../build.ts";
import { installFromConda } from "./conda.ts";
import { makeDockerConfig } from "./docker-config.ts";
import { connectEngine, PRIVATE_ENGINE_VARIABLE } from "./engine.ts";
import { NEWEST_GIT } from "./git.ts";
import { makeBaseImages } from "./images.ts";
import { unlessUnavailable } from "./not-run.ts";
import { fillNpmCache } from "./npm-cache.ts";
import { downloadOpenCode } from "./opencode.ts";
import { isDebianRoot, requirePrograms } from "./packages.ts";
import { reportingErrors } from "./report.ts";
import { installServicePrograms } from "./services.ts";

/** Runs a command and returns its exit code. `programFolders` go first on its PATH. */
export type Launch = (
  argv: readonly string[],
  env?: Environment,
  programFolders?: readonly string[],
) => Promise<number>;

const PROGRAMS = {
  tmux: "tmux",
  ssh: "openssh-client",
  rg: "ripgrep",
  "git-lfs": "git-lfs",
  "git-crypt": "git-crypt",
  curl: "curl",
  jq: "jq",
  zsh: "zsh",
  fish: "fish",
  ...(process.platform === "linux" && { "lowntfs-3g": "ntfs-3g" }),
  // Only root has it on PATH. Anyone else runs it through sudo.
  ...(isDebianRoot() && { iptables: "iptables" }),
};

export function runInEnvironment(...command: Parameters<Launch>): Promise<number> {
  return withEnvironment((launch) => launch(...command));
}

/** Sets up the binary, both OpenCodes, the newest git, an engine and its images, for commands to run among them. */
export function withEnvironment(use: (launch: Launch) => Promise<number>): Promise<number> {
  return reportingErrors(async () => {
    await requirePrograms(PROGRAMS);
    const [git] = await Promise.all([
      unlessUnavailable("the newest git", () => installFromConda(NEWEST_GIT)),
      build(),
      downloadOpenCode(1),
      downloadOpenCode(2),
      downloadAgents(),
      fillNpmCache(),
      unlessUnavailable("Compose and Postgres", installServicePrograms),
    ]);
    await using engine = await connectEngine();
    await using cleanUp = new AsyncDisposableStack();
    const DOCKER_CONFIG = makeDockerConfig(await mkdtemp(join(tmpdir(), "patchlab-docker-")), engine.pluginFolder);
    cleanUp.defer(() => rm(DOCKER_CONFIG, { recursive: true, force: true }));
    // The user's own engine pulls with the user's own logins.
    await makeBaseImages(engine.isPrivate ? { ...engine, env: { ...engine.env, DOCKER_CONFIG } } : engine);
    const privacy = { [PRIVATE_ENGINE_VARIABLE]: engine.isPrivate ? "1" : undefined };
    // Ctrl-C is for the command; we stay to stop the engine.
    process.on("SIGINT", () => {});
    return await use((argv, env = {}, programFolders = []) => {
      const PATH = [...programFolders, ...(git ? [git] : []), engine.env.PATH ?? process.env.PATH].join(":");
      return startAttached([...engine.enter, ...argv], {
        env: { ...engine.env, ...privacy, DOCKER_CONFIG, PATH, ...env },
      }).exited;
    });
  });
}
