// The set-up step. It runs a repository's code with an open network, so it sees only the baseline and no credential.

import type { Container } from "../../engine/container.ts";
import { installRuntime } from "../../proxy/tunnel/runtime.ts";
import type { Events } from "../../support/events.ts";
import { shellScript } from "../../support/runner.ts";
import { lastLines, nameList } from "../../support/text.ts";
import { hasWebProxy } from "../../support/web-proxy.ts";
import type { Checkout } from "../../workspace/transfer.ts";
import { ignoreChangesSoFar } from "../../workspace/transfer.ts";
import { OPEN_WEB_ROUTE } from "../network/routes.ts";
import { ProcessGroup } from "../session/process-group.ts";
import type { ContainerPlan, SetupStep } from "../state/plan.ts";
import { deliver } from "./deliver.ts";
import { networkSettings } from "./host-settings.ts";
import stepScript from "./setup-step.sh" with { type: "text" };

const KILLED = 137;

export interface SetupRequest {
  readonly container: Container;
  readonly plan: ContainerPlan;
  readonly checkouts: readonly Pick<Checkout, "inside">[];
  readonly events: Events;
  readonly signal?: AbortSignal;
}

/** Returns whether every step succeeded. A failure is shown, and leaves the container usable. */
export async function runSetup(request: SetupRequest): Promise<boolean> {
  const { container, plan, checkouts, events } = request;
  for (const [path, target] of plan.links) await container.text(["ln", "-sfn", target, path]);
  if (plan.setup.length === 0) return true;

  const succeeded = await runSteps(request);
  await container.endAllProcesses();
  for (const { inside } of checkouts) {
    const restored = await ignoreChangesSoFar(inside);
    if (restored.length > 0) events.info(`Set-up changed tracked files, which are put back: ${nameList(restored)}`);
  }
  return succeeded;
}

async function runSteps(request: SetupRequest): Promise<boolean> {
  const { container, plan, events } = request;
  await using stack = new AsyncDisposableStack();
  const url = hasWebProxy(process.env) ? await serveWebProxy(stack, container, events) : undefined;
  const home = await container.text(shellScript('echo "$HOME"'));
  await deliver(container, networkSettings(home, { mode: "open", url }));
  const results: boolean[] = [];
  for (const step of plan.setup) results.push(await runStep(step, request));
  return results.every(Boolean);
}

async function runStep({ title, command, folder }: SetupStep, request: SetupRequest): Promise<boolean> {
  const { container, events, signal } = request;
  const processes = new ProcessGroup(container, folder, "setup");
  const { exitCode, stdout, stderr } = await events.step(`Setting up: ${title}`, () =>
    processes.attempt(shellScript(stepScript, command), { signal }),
  );
  signal?.throwIfAborted();
  if (exitCode === 0) return true;
  const how = exitCode === KILLED ? "was killed, most likely for lack of memory" : `exited with ${exitCode}`;
  events.warn(
    `Set-up ${how}: ${title}\n${lastLines(`${stdout}${stderr}`, 15)}`,
    "The sandbox works without it. Give another command with --setup CMD, or skip it with --no-install",
  );
  return false;
}

/** The way to the host's web proxy, for as long as `stack` lives. */
async function serveWebProxy(stack: AsyncDisposableStack, container: Container, events: Events): Promise<string> {
  const runtime = await installRuntime(container, events);
  // It is large, and would be saved in the warm cache.
  stack.defer(async () => void (await container.attempt(["rm", "-f", runtime])));
  const { overTunnel } = await import("../../proxy/serve-tunnel.ts");
  const { ports } = await overTunnel(stack.use(new DisposableStack()), container, [OPEN_WEB_ROUTE], runtime, "");
  return `http://127.0.0.1:${ports[0]}`;
}
