// This machine's own dockerd, in a network namespace that reaches no other machine.
import { existsSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { run } from "../../src/support/process.ts";
import { CACHE } from "./cache.ts";
import { answers, startDaemon } from "./daemon.ts";
import type { TestEngine } from "./engine.ts";
import { requirePrograms } from "./packages.ts";

const NAMESPACE = "patchlab-test";
const NAMESPACE_FILE = `/run/netns/${NAMESPACE}`;
const RUNTIME = `/run/${NAMESPACE}`;
const ENTER = ["nsenter", `--net=${NAMESPACE_FILE}`];
const ENV = { DOCKER_HOST: `unix://${RUNTIME}/docker.sock`, DOCKER_CONTEXT: undefined };

export async function connectDistributionEngine(): Promise<TestEngine> {
  await requirePrograms({ dockerd: "docker.io", iptables: "iptables", ip: "iproute2", nsenter: "util-linux" });
  // From Debian 13, the client is a package of its own.
  await requirePrograms({ docker: "docker-cli" });
  const daemon = (await answers(ENV)) ? undefined : await start();
  return {
    isPrivate: true,
    enter: ENTER,
    env: ENV,
    [Symbol.asyncDispose]: async () => {
      daemon?.kill();
      await daemon?.exited;
    },
  };
}

async function start(): Promise<Bun.Subprocess> {
  // A killed engine leaves its socket, pid file and namespace behind.
  if (existsSync(NAMESPACE_FILE)) await run(["ip", "netns", "delete", NAMESPACE]);
  await rm(join(RUNTIME, "docker.pid"), { force: true });
  await rm(join(RUNTIME, "exec/containerd"), { recursive: true, force: true });
  await mkdir(RUNTIME, { recursive: true });
  await run(["ip", "netns", "add", NAMESPACE]);
  await run([...ENTER, "ip", "link", "set", "lo", "up"]);

  const flags = [`--data-root=${CACHE}/docker`, `--exec-root=${RUNTIME}/exec`, `--pidfile=${RUNTIME}/docker.pid`];
  return startDaemon([...ENTER, "dockerd", ...flags, `--host=${ENV.DOCKER_HOST}`], ENV, join(CACHE, "dockerd.log"));
}
