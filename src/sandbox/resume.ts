import { loadTool } from "../adapters/registry.ts";
import { log } from "../cli/output/log.ts";
import { readConfiguration } from "../config/configuration.ts";
import type { FileSet } from "../support/file-set.ts";
import { nameList } from "../support/text.ts";
import type { Launch } from "../tools/tool.ts";
import { listBranches } from "../workspace/branches.ts";
import { changesMissingFromSandbox } from "../workspace/snapshot.ts";
import { collect } from "./collect.ts";
import { decideNetwork, type NetworkOptions } from "./network/policy.ts";
import { approveSetup, equipContainer, needsEquipping, prepareTool } from "./provision/inject.ts";
import { rebuildContainer, wakeContainer } from "./provision/provision.ts";
import { recoverFromCheck } from "./session/checkpoint.ts";
import { ProcessGroup } from "./session/process-group.ts";
import type { ReadySandbox } from "./session/session.ts";
import type { Sandbox, SandboxRepository } from "./state/sandbox.ts";

export interface OpenRequest {
  readonly launch: Launch;
  readonly network: NetworkOptions;
  readonly context: FileSet;
  readonly signal: AbortSignal;
}

/** Readies a sandbox for another session, with the host's current configuration and credentials. */
export async function resumeSandbox(sandbox: Sandbox, request: OpenRequest): Promise<ReadySandbox> {
  using _held = await sandbox.lock();
  using stack = new DisposableStack();
  stack.use(sandbox.claimSession());
  const { record } = sandbox;
  const [tool] = await Promise.all([loadTool(record.tool), collect(sandbox)]);
  record.network = decideNetwork({
    wishes: request.network,
    user: await readConfiguration(),
    repositories: [],
    earlier: record.network,
  });
  const [setup] = await Promise.all([
    prepareTool(sandbox, tool, request.launch),
    ...sandbox.members.map((member) => reportHostChanges(sandbox.id, member)),
  ]);
  await approveSetup(sandbox, setup, request.launch);

  await request.context.writeTo(sandbox.store.path("context"));
  const state = (await wakeContainer(sandbox)) ?? (await rebuildContainer(sandbox, tool, request.signal));
  await equipContainer(sandbox, setup, state);
  request.signal.throwIfAborted();
  const claim = stack.move();
  return { sandbox, tool, setup, [Symbol.dispose]: () => claim.dispose() };
}

/** For the user's own commands, beside a running agent too. Repairs the container and the proxy only if they need it. */
export async function enterSandbox(sandbox: Sandbox): Promise<ProcessGroup> {
  using _held = await sandbox.lock();
  const state = await wakeContainer(sandbox);
  const isInSession = sandbox.record.sessions.at(-1)?.status === "running";
  // Now, since undoing the check later would undo the user's edits too.
  if (state && isInSession && !sandbox.isBusyElsewhere()) await recoverFromCheck(sandbox);
  if (!state || (await needsEquipping(sandbox, state))) {
    sandbox.requireRepositories();
    const tool = await loadTool(sandbox.record.tool);
    const launch = isInSession ? sandbox.record.launch : undefined;
    const setup = await prepareTool(sandbox, tool, { passthrough: [], ...launch, mode: "none" });
    await equipContainer(sandbox, setup, state ?? (await rebuildContainer(sandbox, tool)));
  }
  return new ProcessGroup(sandbox.container, sandbox.workingFolder, crypto.randomUUID());
}

async function reportHostChanges(id: string, { repository, record }: SandboxRepository): Promise<void> {
  const [changed, branches] = await Promise.all([
    changesMissingFromSandbox(repository, record.scope, [
      record.baseline.commit,
      record.work.tip,
      ...record.applications.map(({ tip }) => tip),
    ]),
    listBranches(repository.host, id),
  ]);
  if (changed.length > 0) log.warn(`${record.root} has changes that the sandbox lacks: ${nameList(changed)}`);
  for (const { name } of branches.filter(({ holdsUserCommits }) => holdsUserCommits)) {
    log.warn(`${name} has commits of yours that the sandbox lacks`);
  }
}
