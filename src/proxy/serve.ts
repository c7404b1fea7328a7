import { Container } from "../engine/container.ts";
import { Engine } from "../engine/engine.ts";
import { hasErrorCode } from "../support/errors.ts";
import { writePrivateJson } from "../support/json.ts";
import { lock } from "../support/lock.ts";
import { type Forward, type ProxyPlan, type ProxyState, proxyFiles } from "./files.ts";
import { startRelay } from "./relay.ts";

/** The detached proxy process: relays until its container stops or it is told to end. */
export async function serveProxy(folder: string, plan: ProxyPlan): Promise<void> {
  const files = proxyFiles(folder);
  using _held = await lock(files.lock);
  using stack = new DisposableStack();
  const admits = (address: string): boolean => plan.admittedAddress === undefined || address === plan.admittedAddress;
  const listen = (forward: Forward, port: number): Forward => {
    try {
      const listener = startRelay({ host: plan.bindAddress, port }, forward, admits);
      stack.defer(() => listener.stop(true));
      return { ...forward, listenPort: listener.port };
    } catch (error) {
      if (port === 0 || !hasErrorCode(error, "EADDRINUSE", "EACCES")) throw error;
      return listen(forward, 0);
    }
  };
  const forwards = plan.forwards.map((forward) => listen(forward, forward.listenPort));

  const watcher = new Container(new Engine(plan.engine), plan.container).watch();
  process.on("SIGTERM", () => watcher.kill());
  await writePrivateJson(files.state, { formatVersion: 1, pid: process.pid, ...plan, forwards } satisfies ProxyState);
  console.log("ready");
  await watcher.exited;
}
