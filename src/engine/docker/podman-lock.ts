// Podman has no network `none` to connect a container to. A locked one is simply on no network, which lasts.

import { PatchlabError } from "../../support/errors.ts";
import { type Runner, shellScript } from "../../support/runner.ts";
import type { Container } from "../container.ts";

/** It leads nowhere: it has no way out, no addresses, and packets too small for IPv6. */
export const DEAD_END = "patchlab-dead-end";
const DEAD_END_FLAGS = ["--internal", "--ipam-driver=none", "--opt=mtu=576"];

const LIST_WAYS_OUT = `set -e
cat /proc/net/route
[ ! -e /proc/net/ipv6_route ] || cat /proc/net/ipv6_route
sed -n '/^ *eth/p' /proc/net/dev`;
/** IPv4's routes have the interface first, and IPv6's have it last. */
const HEADING_OR_LOOPBACK = /^(Iface|lo)\s|\slo\s*$/;

export interface LockedContainer {
  readonly hasJustStarted: boolean;
  /** A command was killed while it raised the loopback. */
  readonly isOnDeadEnd: boolean;
}

/** Podman lists no networks for a container on pasta or slirp4netns, connected as it is. So the kernel is asked. */
export async function requireNoWayOut(container: Container): Promise<void> {
  const ways = await container.lines(shellScript(LIST_WAYS_OUT));
  if (ways.every((way) => HEADING_OR_LOOPBACK.test(way))) return;
  throw new PatchlabError(`Podman did not cut ${container.name} off from the network, so it cannot be locked`, {
    hints: ["Check that `podman network disconnect` works for a container on --network=bridge"],
  });
}

/** A container that starts on no network has its loopback down, and Podman raises that only as it connects one. */
export async function raiseLoopback(docker: Runner, container: Container, found: LockedContainer): Promise<void> {
  if (!found.isOnDeadEnd) {
    if (!found.hasJustStarted && !(await isLoopbackDown(container))) return;
    // It is there from the second time on.
    await docker.attempt(["network", "create", ...DEAD_END_FLAGS, DEAD_END]);
    await docker.text(["network", "connect", DEAD_END, container.name]);
  }
  // Without aardvark-dns, this reports a failure after it has done its work.
  await docker.attempt(["network", "disconnect", DEAD_END, container.name]);
  await requireNoWayOut(container);
}

/** gVisor does not say. */
async function isLoopbackDown(container: Container): Promise<boolean> {
  const { stdout } = await container.attempt(["cat", "/sys/class/net/lo/flags"]);
  return parseInt(stdout.toString(), 16) % 2 === 0;
}
