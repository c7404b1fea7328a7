import { once } from "node:events";
import net from "node:net";
import type { Container } from "../engine/container.ts";
import { hasErrorCode, PatchlabError } from "../support/errors.ts";
import { carry, openStreams } from "./tunnel/channel.ts";
import { startTunnel } from "./tunnel/start.ts";

export interface PortPair {
  readonly hostPort: number;
  readonly port: number;
}

export interface Forwarding extends Disposable {
  /** Resolves when the container stops or the inner end is killed. */
  readonly ended: Promise<string>;
}

/** Opens a port of the container, even one on its loopback, on the host's loopback. */
export async function forwardPort(
  container: Container,
  runtime: string,
  { hostPort, port }: PortPair,
): Promise<Forwarding> {
  using stack = new DisposableStack();
  const { pipes, ended } = stack.use(startTunnel(container, runtime, { task: "connect", port }));
  const session = openStreams(pipes);
  const server = net.createServer({ allowHalfOpen: true, noDelay: true }, (socket) =>
    session.destroyed || session.closed ? socket.destroy() : carry(session, socket),
  );
  try {
    await once(server.listen(hostPort, "127.0.0.1"), "listening");
  } catch (cause) {
    if (!hasErrorCode(cause, "EADDRINUSE", "EACCES")) throw cause;
    throw new PatchlabError(`Port ${hostPort} of this machine is taken or reserved`, {
      hints: [`Choose another, as in: ${hostPort === 8000 ? 8001 : 8000}:${port}`],
      cause,
    });
  }
  stack.defer(() => {
    server.close();
    session.destroy();
  });
  const held = stack.move();
  return { ended, [Symbol.dispose]: () => held.dispose() };
}
