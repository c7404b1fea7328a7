// The set-up step. It runs a repository's code with an open network, so it sees only the baseline and no credential.

import { log, withProgress } from "../../cli/output/log.ts";
import type { Container } from "../../engine/docker/container.ts";
import { installRuntime } from "../../proxy/tunnel/runtime.ts";
import { shellScript } from "../../support/runner.ts";
import { lastLines, nameList } from "../../support/text.ts";
import { hasWebProxy } from "../../support/web-proxy.ts";
import { ignoreChangesSoFar } from "../../workspace/transfer.ts";
import { OPEN_WEB_ROUTE } from "../network/routes.ts";
import { deliver, ProcessGroup } from "../session/process-group.ts";
import type { ContainerPlan, Placement } from "../state/plan.ts";
import { networkSettings } from "./host-settings.ts";

// Through a file, so that a server which set-up leaves running cannot hold our pipe open.
const STEP_SCRIPT = `log=$(mktemp)
CI=true sh -ec "$1" >"$log" 2>&1 </dev/null
status=$?
tail -n 15 "$log"
rm -f "$log"
exit "$status"`;
const KILLED = 137;

/** Returns whether every step succeeded. A failure is shown, and leaves the container usable. */
export async function runSetup(
  container: Container,
  { setup, links }: ContainerPlan,
  placements: readonly Placement[],
  signal?: AbortSignal,
): Promise<boolean> {
  for (const [path, target] of links) await container.text(["ln", "-sfn", target, path]);
  if (setup.length === 0) return true;
  await using stack = new AsyncDisposableStack();
  const url = hasWebProxy(process.env) ? await serveWebProxy(stack, container) : undefined;
  await deliver(container, networkSettings(await container.text(shellScript('echo "$HOME"')), { mode: "open", url }));
  let succeeded = true;
  for (const { title, command, folder } of setup) {
    const run = () =>
      new ProcessGroup(container, folder, "setup").attempt(shellScript(STEP_SCRIPT, command), { signal });
    const { exitCode, stdout, stderr } = await withProgress(`Setting up: ${title}`, run);
    signal?.throwIfAborted();
    if (exitCode === 0) continue;
    succeeded = false;
    const how = exitCode === KILLED ? "was killed, most likely for lack of memory" : `exited with ${exitCode}`;
    log.warn(`Set-up ${how}: ${title}\n${lastLines(`${stdout}${stderr}`, 15)}`);
    log.info("  The sandbox works without it. Give another command with --setup CMD, or skip it with --no-install");
  }

  await stack.disposeAsync();
  // The one sure way to end every process that set-up started.
  await container.restart();
  for (const { containerPath: path } of placements) {
    const restored = await ignoreChangesSoFar({ container, path });
    if (restored.length > 0) log.info(`Set-up changed tracked files, which are put back: ${nameList(restored)}`);
  }
  return succeeded;
}

/** The way to the host's web proxy, for as long as `stack` lives. */
async function serveWebProxy(stack: AsyncDisposableStack, container: Container): Promise<string> {
  const runtime = await installRuntime(container);
  // It is large, and would be saved in the warm cache.
  stack.defer(async () => void (await container.attempt(["rm", "-f", runtime])));
  const { overTunnel } = await import("../../proxy/serve-tunnel.ts");
  const { ports } = await overTunnel(stack.use(new DisposableStack()), container, [OPEN_WEB_ROUTE], runtime, "");
  return `http://127.0.0.1:${ports[0]}`;
}
