// The set-up step. It runs a repository's code with an open network, so it sees only the baseline and no credential.

import type { Container } from "../../engine/container.ts";
import { installRuntime } from "../../proxy/tunnel/runtime.ts";
import type { Events } from "../../support/events.ts";
import { shellScript } from "../../support/runner.ts";
import { nameList } from "../../support/text.ts";
import { hasWebProxy } from "../../support/web-proxy.ts";
import type { Checkout } from "../../workspace/transfer.ts";
import { ignoreChangesSoFar } from "../../workspace/transfer.ts";
import { OPEN_WEB_ROUTE } from "../network/routes.ts";
import { ProcessGroup } from "../session/process-group.ts";
import type { ContainerPlan, SetupFailure, SetupStep } from "../state/plan.ts";
import { deliver } from "./deliver.ts";
import { networkSettings } from "./host-settings.ts";
import { adviceOn, describeSetupFailure, keptOutput } from "./setup-failure.ts";
import stepScript from "./setup-step.sh" with { type: "text" };

export interface SetupRequest {
  readonly container: Container;
  readonly plan: ContainerPlan;
  readonly checkouts: readonly Pick<Checkout, "inside">[];
  readonly events: Events;
  readonly signal?: AbortSignal;
}

/** Returns the steps that failed. A failure is shown, and leaves the container usable. */
export async function runSetup(request: SetupRequest): Promise<SetupFailure[]> {
  const { container, plan, checkouts, events } = request;
  for (const [path, target] of plan.links) await container.text(["ln", "-sfn", target, path]);
  if (plan.setup.length === 0) return [];

  const failures = await runSteps(request);
  await container.endAllProcesses();
  for (const { inside } of checkouts) {
    const restored = await ignoreChangesSoFar(inside);
    if (restored.length > 0) events.info(`Set-up changed tracked files, which are put back: ${nameList(restored)}`);
  }
  return failures;
}

async function runSteps(request: SetupRequest): Promise<SetupFailure[]> {
  const { container, plan, events } = request;
  await using stack = new AsyncDisposableStack();
  const url = hasWebProxy(process.env) ? await serveWebProxy(stack, container, events) : undefined;
  const home = await container.text(shellScript('echo "$HOME"'));
  await deliver(container, networkSettings(home, { mode: "open", url }));
  const failures: SetupFailure[] = [];
  for (const step of plan.setup) {
    const failure = await runStep(step, request);
    if (failure) failures.push(failure);
  }
  return failures;
}

async function runStep(step: SetupStep, request: SetupRequest): Promise<SetupFailure | undefined> {
  const { container, events, signal } = request;
  const processes = new ProcessGroup(container, step.folder, "setup");
  const { exitCode, stdout, stderr } = await events.step(`Setting up: ${step.title}`, () =>
    processes.attempt(shellScript(stepScript, step.command), { signal }),
  );
  signal?.throwIfAborted();
  if (exitCode === 0) return undefined;
  const failure = { ...step, exitCode, output: keptOutput(`${stdout}${stderr}`) };
  events.warn(`${describeSetupFailure(failure)}\n${failure.output}`, ...adviceOn(failure));
  return failure;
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
