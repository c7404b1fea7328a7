import { existsSync, openSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { PatchlabError } from "../../src/support/errors.ts";
import { readText } from "../../src/support/files.ts";
import { lock } from "../../src/support/lock.ts";
import { type Environment, run, tryRun } from "../../src/support/process.ts";
import { lastLines } from "../../src/support/text.ts";
import { CACHE } from "./cache.ts";
import { isDebianRoot, requirePrograms } from "./packages.ts";

export interface TestEngine extends AsyncDisposable {
  readonly isPrivate: boolean;
  /** Put before a command to run it on the engine's "host" network. */
  readonly enter: readonly string[];
  readonly env: Environment;
}

const NAMESPACE = "patchlab-test";
const NAMESPACE_FILE = `/run/netns/${NAMESPACE}`;
const RUNTIME = `/run/${NAMESPACE}`;
const ENTER = ["nsenter", `--net=${NAMESPACE_FILE}`];
const PRIVATE_ENV = { DOCKER_HOST: `unix://${RUNTIME}/docker.sock`, DOCKER_CONTEXT: undefined };
const START_TIMEOUT_MS = 60_000;

/** The engine that answers, or else a private one in a network namespace that reaches no other machine. */
export async function connectEngine(): Promise<TestEngine> {
  const keepRunning = { [Symbol.asyncDispose]: async (): Promise<void> => {} };
  if (await answers({})) {
    // Tests use a scratch home, which has no Docker contexts.
    const host = await run(["docker", "context", "inspect", "--format", "{{.Endpoints.docker.Host}}"]);
    return { isPrivate: false, enter: [], env: { DOCKER_HOST: process.env.DOCKER_HOST || host }, ...keepRunning };
  }
  if (!isDebianRoot()) {
    throw new PatchlabError("No Docker engine answers", {
      hints: ["Install and start Docker Engine or Docker Desktop, then check that `docker info` works"],
    });
  }
  await requirePrograms({ dockerd: "docker.io", iptables: "iptables", ip: "iproute2", nsenter: "util-linux" });
  using _held = await lock(join(CACHE, "engine.lock"));
  const engine = { isPrivate: true, enter: ENTER, env: PRIVATE_ENV };
  if (await answers(PRIVATE_ENV)) return { ...engine, ...keepRunning };

  const daemon = await startDaemon();
  return {
    ...engine,
    [Symbol.asyncDispose]: async () => {
      daemon.kill();
      await daemon.exited;
    },
  };
}

async function startDaemon(): Promise<Bun.Subprocess> {
  // A killed engine leaves its socket, pid file and namespace behind.
  if (existsSync(NAMESPACE_FILE)) await run(["ip", "netns", "delete", NAMESPACE]);
  await rm(join(RUNTIME, "docker.pid"), { force: true });
  await rm(join(RUNTIME, "exec/containerd"), { recursive: true, force: true });
  await mkdir(RUNTIME, { recursive: true });
  await run(["ip", "netns", "add", NAMESPACE]);
  await run([...ENTER, "ip", "link", "set", "lo", "up"]);

  const logPath = join(CACHE, "dockerd.log");
  const logFile = openSync(logPath, "w");
  const flags = [`--data-root=${CACHE}/docker`, `--exec-root=${RUNTIME}/exec`, `--pidfile=${RUNTIME}/docker.pid`];
  const daemon = Bun.spawn([...ENTER, "dockerd", ...flags, `--host=${PRIVATE_ENV.DOCKER_HOST}`], {
    stdio: ["ignore", logFile, logFile],
    detached: true,
  });
  const deadline = Date.now() + START_TIMEOUT_MS;
  while (daemon.exitCode === null && Date.now() < deadline) {
    if (await answers(PRIVATE_ENV)) return daemon;
    await Bun.sleep(200);
  }
  daemon.kill();
  throw new PatchlabError(`The private Docker engine did not start\n${lastLines((await readText(logPath)) ?? "", 10)}`);
}

async function answers(env: Environment): Promise<boolean> {
  return Bun.which("docker") !== null && (await tryRun(["docker", "version"], { env })).exitCode === 0;
}
