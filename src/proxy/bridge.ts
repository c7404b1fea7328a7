// The direct way from a container to the host, where there is one.
import { networkInterfaces } from "node:os";
import { type Container, type ContainerState, HOST_NAME } from "../engine/container.ts";
import type { Bridge } from "./files.ts";

const PROBE_SECONDS = "2";

/** The bridge's gateway where this machine has that address. Behind a VM, containers arrive on loopback. */
export function chooseBinding(
  { gateway, address }: Pick<ContainerState, "gateway" | "address">,
  localAddresses: readonly string[] = Object.values(networkInterfaces()).flatMap(
    (list) => list?.map((a) => a.address) ?? [],
  ),
): Omit<Bridge, "way"> {
  return localAddresses.includes(gateway)
    ? { bindAddress: gateway, admittedAddress: address }
    : { bindAddress: "127.0.0.1" };
}

/** Has the container call us, with git because every image has it. A firewall or a remote engine prevents that. */
export async function isBridgeUsable(container: Container, { bindAddress }: Bridge): Promise<boolean> {
  const token = crypto.randomUUID();
  let hasArrived = false;
  await using server = Bun.serve({
    hostname: bindAddress,
    port: 0,
    fetch({ url }) {
      hasArrived ||= url.includes(token);
      return new Response(null, { status: 404 });
    },
  });
  const url = `http://${HOST_NAME}:${server.port}/${token}`;
  await container.attempt(["timeout", PROBE_SECONDS, "git", "-c", "http.proxy=", "ls-remote", url]);
  return hasArrived;
}
