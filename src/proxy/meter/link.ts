// The proxy's end of the connection to a run's meter.

import { once } from "node:events";
import net from "node:net";
import { proxyFiles } from "../files.ts";
import type { Ask, Reading, Rejected } from "./protocol.ts";
import { Answer, onLines, sendLine } from "./protocol.ts";

export class MeterLink implements Disposable {
  /** Resolves when either end has hung up. */
  readonly closed: Promise<unknown>;
  private readonly answer = Promise.withResolvers<Answer>();

  private constructor(private readonly socket: net.Socket) {
    this.closed = new Promise((resolve) => socket.on("close", resolve));
    onLines(socket, Answer, this.answer.resolve);
  }

  /** Nothing when no run is at work in the sandbox. */
  static async open(folder: string): Promise<MeterLink | undefined> {
    const socket = net.connect(proxyFiles(folder).meter);
    const link = new MeterLink(socket);
    return once(socket, "connect").then(
      () => link,
      () => undefined,
    );
  }

  /** It may have to wait for other requests to end. Nothing when the connection ends first. */
  ask(ask: Ask): Promise<Answer | undefined> {
    sendLine(this.socket, ask);
    return Promise.race([this.answer.promise, this.closed.then(() => undefined)]);
  }

  report(message: Reading | Rejected): void {
    sendLine(this.socket, message);
  }

  [Symbol.dispose](): void {
    this.socket.end();
  }
}
