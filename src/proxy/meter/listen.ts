// A run's end of the connections from its sandbox's proxy.

import { once } from "node:events";
import { rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import net from "node:net";
import { proxyFiles } from "../files.ts";
import type { Ask, Reading, Rejected } from "./protocol.ts";
import { type Answer, onLines, ProxyMessage, sendLine } from "./protocol.ts";

export interface RequestWatcher {
  report(message: Reading | Rejected): void;
  /** Called once, however the request, the proxy or the listener has ended. */
  end(): void;
}

export type RequestHandler = (ask: Ask, answer: (answer: Answer) => void) => RequestWatcher;

/** Only the holder of the sandbox's session may listen. */
export async function listenToProxy(folder: string, handle: RequestHandler): Promise<Disposable> {
  const path = proxyFiles(folder).meter;
  const hangUps = new Set<() => void>();
  const server = net.createServer((socket) => {
    let watcher: RequestWatcher | undefined;
    const hangUp = (): void => {
      if (!hangUps.delete(hangUp)) return;
      socket.destroy();
      watcher?.end();
    };
    hangUps.add(hangUp);
    socket.on("close", hangUp);
    onLines(socket, ProxyMessage, (message) => {
      if (message.kind === "ask") watcher ??= handle(message, (answer) => sendLine(socket, answer));
      else watcher?.report(message);
    });
  });
  // A run that was killed has left its socket behind.
  await rm(path, { force: true });
  await once(server.listen(path), "listening");
  return {
    [Symbol.dispose]() {
      server.close();
      rmSync(path, { force: true });
      // The latest first, so that none that waits is admitted on the way out.
      for (const hangUp of [...hangUps].reverse()) hangUp();
    },
  };
}
