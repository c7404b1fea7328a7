import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { log } from "../../src/cli/output/log.ts";
import { KIND_LABEL } from "../../src/engine/docker/labels.ts";
import { PatchlabError } from "../../src/support/errors.ts";
import { lock } from "../../src/support/lock.ts";
import { type Environment, run, tryRun } from "../../src/support/process.ts";
import { Box, prepareBoxes } from "./box.ts";
import { CACHE } from "./cache.ts";
import { answers } from "./daemon.ts";
import { clientFolder } from "./debian.ts";
import { connectDistributionEngine } from "./distribution-engine.ts";
import { unlessUnavailable } from "./not-run.ts";
import { isDebianRoot } from "./packages.ts";

export interface TestEngine extends AsyncDisposable {
  readonly isPrivate: boolean;
  /** Put before a command to run it on the engine's "host" network. */
  readonly enter: readonly string[];
  readonly env: Environment;
  /** Where the client's plugins are, if not in a folder of the system. */
  readonly pluginFolder?: string;
}

/** Set for the tests when the engine is their own. */
export const PRIVATE_ENGINE_VARIABLE = "PATCHLAB_TEST_PRIVATE_ENGINE";

/** The engine that answers, or else a private one that reaches no other machine. Only its starter stops it. */
export async function connectEngine(): Promise<TestEngine> {
  if (await answers({})) return connectOwnEngine();
  if (!isDebianRoot()) {
    throw new PatchlabError("No Docker engine answers", {
      hints: ["Install and start Docker Engine or Docker Desktop, then check that `docker info` works"],
    });
  }
  using _held = await lock(join(CACHE, "engine.lock"));
  const current = await unlessUnavailable("Debian 13's Docker", connectCurrentEngine);
  if (current) return current;
  log.info("Using this system's dockerd instead");
  return await connectDistributionEngine();
}

async function connectOwnEngine(): Promise<TestEngine> {
  // Tests use a scratch home, which has no Docker contexts.
  const host = await run(["docker", "context", "inspect", "--format", "{{.Endpoints.docker.Host}}"]);
  return {
    isPrivate: false,
    enter: [],
    env: { DOCKER_HOST: process.env.DOCKER_HOST || host, DOCKER_CONTEXT: undefined },
    pluginFolder: join(process.env.DOCKER_CONFIG || join(homedir(), ".docker"), "cli-plugins"),
    [Symbol.asyncDispose]: async () => {},
  };
}

async function connectCurrentEngine(): Promise<TestEngine> {
  await prepareBoxes(13);
  const box = new Box("current", join(CACHE, "engine"));
  // The benchmark's peers mount their trees from these folders.
  const started = (await answers(box.env)) ? undefined : await box.start([tmpdir(), CACHE]);
  return {
    isPrivate: true,
    enter: box.enter("--net"),
    env: box.env,
    pluginFolder: clientFolder(13),
    async [Symbol.asyncDispose]() {
      if (!started) return;
      await pruneEngine(box.env);
      await started[Symbol.asyncDispose]();
    },
  };
}

/** Every change to a recipe makes new images. Recent ones stay, as they spare the next run its builds. */
export async function pruneEngine(env: Environment, age = "12h"): Promise<void> {
  const old = `--filter=until=${age}`;
  const prunings = [
    ["container", "prune", old],
    ["image", "prune", old, "--all", `--filter=label=${KIND_LABEL}`],
    ["image", "prune"],
    ["volume", "prune"],
    ["builder", "prune", "--all"],
  ];
  // So that the engine itself is asked, and no buildx is needed.
  for (const args of prunings) await tryRun(["docker", ...args, "--force"], { env: { ...env, DOCKER_BUILDKIT: "0" } });
}
