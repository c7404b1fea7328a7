// Shows a shared terminal on our own.

import { existsSync } from "node:fs";
import { connect } from "node:net";
import { beforeDetachKey } from "./detach-key.ts";
import { DEFAULT_SIZE, type ViewerMessage } from "./protocol.ts";

/** `replaced`: another terminal has attached. */
export type ViewEnding = "detached" | "ended" | "replaced";

/** Until the program ends, the user presses the detach key, or `signal` aborts. */
export async function viewTerminal(socketPath: string, signal: AbortSignal): Promise<ViewEnding> {
  const { stdin, stdout } = process;
  const { promise: ending, resolve: end } = Promise.withResolvers<ViewEnding>();
  const socket = connect(socketPath);
  const send = (message: ViewerMessage): unknown => socket.write(`${JSON.stringify(message)}\n`);
  const sendSize = (): unknown =>
    send({ size: { columns: stdout.columns || DEFAULT_SIZE.columns, rows: stdout.rows || DEFAULT_SIZE.rows } });
  const sendKeys = (bytes: Buffer): void => {
    const keys = bytes.toString("latin1");
    const before = beforeDetachKey(keys);
    send({ keys: before ?? keys });
    if (before !== undefined) end("detached");
  };
  const detach = (): void => end("detached");

  socket.on("error", () => end("ended"));
  socket.on("close", () => end(existsSync(socketPath) ? "replaced" : "ended"));
  socket.pipe(stdout, { end: false });
  sendSize();
  stdout.on("resize", sendSize);
  stdin.setRawMode(true).on("data", sendKeys).on("end", detach).on("error", detach);
  signal.addEventListener("abort", detach);
  if (signal.aborted) detach();
  try {
    return await ending;
  } finally {
    socket.unpipe(stdout).destroySoon();
    stdout.off("resize", sendSize);
    stdin.off("data", sendKeys).setRawMode(false).pause();
  }
}
