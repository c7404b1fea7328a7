// The set-up step. It runs a repository's code with an open network, so it sees only the baseline, and no credential
// but those that the user gives it.

import type { Container } from "../../engine/container.ts";
import { installRuntime } from "../../proxy/tunnel/runtime.ts";
import type { Events } from "../../support/events.ts";
import { FileSet } from "../../support/file-set.ts";
import type { Fingerprint } from "../../support/fingerprints.ts";
import { fingerprintsOf, redactCredentials } from "../../support/fingerprints.ts";
import { shellScript } from "../../support/runner.ts";
import { nameList } from "../../support/text.ts";
import { hasWebProxy } from "../../support/web-proxy.ts";
import type { Delivery } from "../../tools/session.ts";
import type { Checkout } from "../../workspace/transfer.ts";
import { ignoreChangesSoFar } from "../../workspace/transfer.ts";
import { mirrorRoutes, serviceRoutes } from "../network/localhost.ts";
import { OPEN_WEB_ROUTE } from "../network/routes.ts";
import { ProcessGroup } from "../session/process-group.ts";
import type { ContainerPlan, SetupFailure, SetupStep } from "../state/plan.ts";
import { serviceNames } from "../state/plan.ts";
import { deliver } from "./deliver.ts";
import { networkSettings } from "./host-settings.ts";
import { adviceOn, describeSetupFailure, keptOutput } from "./setup-failure.ts";
import type { SetupSecrets } from "./setup-secrets.ts";
import { readSetupSecrets, withdrawSetupSecrets } from "./setup-secrets.ts";
import stepScript from "./setup-step.sh" with { type: "text" };

export interface SetupRequest {
  readonly container: Container;
  readonly plan: ContainerPlan;
  readonly checkouts: readonly Pick<Checkout, "inside">[];
  readonly events: Events;
  readonly signal?: AbortSignal;
}

export function hasSetup({ setup, links, mirrors }: ContainerPlan): boolean {
  return setup.length + links.length + Object.keys(mirrors.files).length > 0;
}

/** Returns the steps that failed. A failure is shown, and leaves the container usable. */
export async function runSetup(request: SetupRequest): Promise<SetupFailure[]> {
  const { container, plan, checkouts, events } = request;
  for (const [path, target] of plan.links) await container.text(["ln", "-sfn", target, path]);
  const mirrors = mirrorFiles(plan);
  if (plan.setup.length === 0) {
    if (mirrors.files.size > 0) await deliver(container, mirrors);
    return [];
  }

  const secrets = await readSetupSecrets(plan, events);
  const failures = await runSteps(request, mirrors, secrets);
  await container.endAllProcesses();
  await withdrawSetupSecrets(container, secrets, { rest: [mirrors], events });
  for (const { inside } of checkouts) {
    const restored = await ignoreChangesSoFar(inside);
    if (restored.length > 0) events.info(`Set-up changed tracked files, which are put back: ${nameList(restored)}`);
  }
  return failures;
}

function mirrorFiles({ mirrors }: ContainerPlan): Delivery {
  const files = new FileSet();
  for (const [path, content] of Object.entries(mirrors.files)) files.set(path, { content });
  return { files, replaces: [], environment: {} };
}

async function runSteps(request: SetupRequest, mirrors: Delivery, secrets: SetupSecrets): Promise<SetupFailure[]> {
  const { container, plan } = request;
  await using stack = new AsyncDisposableStack();
  const url = await openRoutes(stack, request);
  const home = await container.text(shellScript('echo "$HOME"'));
  await deliver(
    container,
    networkSettings(home, { mode: "open", url, localNames: serviceNames(plan) }),
    mirrors,
    secrets,
  );
  const failures: SetupFailure[] = [];
  for (const step of plan.setup) {
    const failure = await runStep(step, request, fingerprintsOf(secrets.values));
    if (failure) failures.push(failure);
  }
  return failures;
}

async function runStep(
  step: SetupStep,
  request: SetupRequest,
  secrets: readonly Fingerprint[],
): Promise<SetupFailure | undefined> {
  const { container, events, signal } = request;
  const processes = new ProcessGroup(container, step.folder, "setup");
  if (step.onlyWith && !(await processes.succeeds(shellScript('command -v "$1"', step.onlyWith)))) {
    events.warn(`Set-up leaves out ${step.title}, because the image has no ${step.onlyWith}`);
    return undefined;
  }
  const { exitCode, stdout, stderr } = await events.step(`Setting up: ${step.title}`, () =>
    processes.attempt(shellScript(stepScript, step.command), { signal }),
  );
  signal?.throwIfAborted();
  if (exitCode === 0) return undefined;
  const failure = { ...step, exitCode, output: keptOutput(redactCredentials(`${stdout}${stderr}`, secrets)) };
  events.warn(`${describeSetupFailure(failure)}\n${failure.output}`, ...adviceOn(failure));
  return failure;
}

/** For as long as `stack` lives. Returns the way to the host's web proxy, if it has one. */
async function openRoutes(
  stack: AsyncDisposableStack,
  { container, plan, events }: SetupRequest,
): Promise<string | undefined> {
  const web = hasWebProxy(process.env) ? [OPEN_WEB_ROUTE] : [];
  const routes = [...web, ...mirrorRoutes(plan), ...serviceRoutes(plan)];
  if (routes.length === 0) return undefined;
  const runtime = await installRuntime(container, events);
  // It is large, and would be saved in the warm cache.
  stack.defer(async () => void (await container.attempt(["rm", "-f", runtime])));
  const { overTunnel } = await import("../../proxy/serve-tunnel.ts");
  const { ports } = await overTunnel(stack.use(new DisposableStack()), container, routes, runtime, "");
  return web.length > 0 ? `http://127.0.0.1:${ports[0]}` : undefined;
}
