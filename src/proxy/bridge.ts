// The direct way from a container to the host, where there is one.
import { networkInterfaces } from "node:os";
import type { ContainerState } from "../engine/container.ts";
import { HOST_NAME } from "../engine/container.ts";
import type { Child, RunOptions, RunResult } from "../support/process.ts";
import { type Runner, shellScript, UntrustedRunner } from "../support/runner.ts";
import type { Bridge } from "./files.ts";

// With git, because every image has it, and on its own protocol, which starts at once and asks no web proxy.
const CALL_BESIDE =
  'timeout 1 git ls-remote "$1" </dev/null >/dev/null 2>&1 & shift; "$@"; ended=$?; wait; exit $ended';
const LONGEST_CALL = 1024;

/** Nothing when the gateway is not this machine: behind a VM, with rootless Docker and on most remote engines. */
export function findBridge(
  { gateway, address }: Pick<ContainerState, "gateway" | "address">,
  localAddresses: readonly string[] = Object.values(networkInterfaces()).flatMap(
    (list) => list?.map((a) => a.address) ?? [],
  ),
): Bridge | undefined {
  return localAddresses.includes(gateway)
    ? { way: "bridge", bindAddress: gateway, admittedAddress: address }
    : undefined;
}

/**
 * Whether the container can call this machine, which a firewall or a remote engine prevents.
 * The call rides on a command that `work` runs anyway, so it costs no `docker exec` of its own.
 */
export async function isReachableDuring(
  container: Runner,
  bindAddress: string,
  work: (container: Runner) => Promise<void>,
): Promise<boolean> {
  const token = crypto.randomUUID();
  let hasArrived = false;
  using listener = Bun.listen<string>({
    hostname: bindAddress,
    port: 0,
    data: "",
    socket: {
      // Git sends the length of its request ahead of the text.
      data(socket, piece) {
        socket.data += piece.toString();
        const isOurs = socket.data.includes(token);
        hasArrived ||= isOurs;
        if (isOurs || socket.data.length > LONGEST_CALL) socket.end();
      },
    },
  });
  await work(new Caller(container, `git://${HOST_NAME}:${listener.port}/${token}`));
  return hasArrived;
}

class Caller extends UntrustedRunner {
  constructor(
    private readonly container: Runner,
    private readonly url: string,
  ) {
    super();
  }

  start(argv: readonly string[], options?: RunOptions): Child {
    return this.container.start(shellScript(CALL_BESIDE, this.url, ...argv), options);
  }

  failure(argv: readonly string[], result: RunResult): Error {
    return this.container.failure(argv, result);
  }
}
