import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { networkInterfaces } from "node:os";
import type { Container, ContainerState } from "../engine/container.ts";
import { hasErrorCode, PatchlabError } from "../support/errors.ts";
import { readText } from "../support/files.ts";
import { readJson } from "../support/json.ts";
import { lock, tryLock } from "../support/lock.ts";
import { ownCommand, spawn } from "../support/process.ts";
import { type Forward, type ProxyPlan, ProxyState, proxyFiles } from "./files.ts";
import type { Endpoint } from "./relay.ts";

export interface Opening extends Endpoint {
  /** Listen on the same port number if it is free. Otherwise any will do, and none is kept from the host's own servers. */
  readonly keepsNumber: boolean;
}

/** Lets a container reach exactly these host endpoints, starting or replacing its proxy when needed. */
export async function ensureProxy(
  folder: string,
  container: Container,
  state: ContainerState,
  openings: readonly Opening[],
): Promise<Forward[]> {
  const earlier = await readJson(ProxyState, proxyFiles(folder).state);
  const binding = chooseBinding(state);
  const forwards = openings.map(({ host, port, keepsNumber }) => {
    // On loopback, the same number would be the target itself.
    const preferred = keepsNumber && binding.admittedAddress ? port : 0;
    return { host, port, listenPort: earlier?.forwards.find((old) => old.port === port)?.listenPort ?? preferred };
  });
  const isCurrent = earlier?.containerStartedAt === state.startedAt && Bun.deepEquals(earlier.forwards, forwards);
  if (isCurrent && isProxyRunning(folder)) return forwards;

  await stopProxy(folder);
  if (forwards.length === 0) {
    await rm(proxyFiles(folder).state, { force: true });
    return [];
  }
  const owner = { engine: container.engine.address, container: container.name, containerStartedAt: state.startedAt };
  return (await launch(folder, { ...owner, ...binding, forwards })).forwards;
}

export async function runningProxy(folder: string): Promise<ProxyState | undefined> {
  return isProxyRunning(folder) ? readJson(ProxyState, proxyFiles(folder).state) : undefined;
}

export async function stopProxy(folder: string): Promise<void> {
  const proxy = await runningProxy(folder);
  if (!proxy) return;
  try {
    process.kill(proxy.pid, "SIGTERM");
  } catch (error) {
    if (!hasErrorCode(error, "ESRCH")) throw error;
  }
  using _ended = await lock(proxyFiles(folder).lock);
}

/** The bridge's gateway where this machine has that address. Behind a VM, containers arrive on loopback. */
export function chooseBinding(
  { gateway, address }: Pick<ContainerState, "gateway" | "address">,
  localAddresses: readonly string[] = Object.values(networkInterfaces()).flatMap(
    (list) => list?.map((a) => a.address) ?? [],
  ),
): Pick<ProxyPlan, "bindAddress" | "admittedAddress"> {
  return localAddresses.includes(gateway)
    ? { bindAddress: gateway, admittedAddress: address }
    : { bindAddress: "127.0.0.1" };
}

function isProxyRunning(folder: string): boolean {
  const path = proxyFiles(folder).lock;
  if (!existsSync(path)) return false;
  using free = tryLock(path);
  return free === undefined;
}

async function launch(folder: string, plan: ProxyPlan): Promise<ProxyState> {
  const files = proxyFiles(folder);
  const child = spawn([...ownCommand(), "serve-proxy", folder], {
    cwd: "/",
    detached: true,
    stdin: Buffer.from(JSON.stringify(plan)),
    stdout: "pipe",
    stderr: Bun.file(files.log),
  });
  const reader = child.stdout.getReader();
  const { done: hasDied } = await reader.read();
  await reader.cancel();
  child.unref();
  const state = hasDied ? undefined : await readJson(ProxyState, files.state);
  if (state) return state;
  throw new PatchlabError(`The proxy for local models did not start\n${await readText(files.log)}`.trimEnd());
}
