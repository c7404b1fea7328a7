import { runningProxy } from "../proxy/control.ts";
import { proxyFiles } from "../proxy/files.ts";
import type { FileSet } from "../support/file-set.ts";
import { log } from "../support/log.ts";
import { nameList } from "../support/text.ts";
import type { Launch } from "../tools/tool.ts";
import { listBranches } from "../workspace/branches.ts";
import { changesMissingFromSandbox } from "../workspace/snapshot.ts";
import { collect } from "./collect.ts";
import { storeContext } from "./context.ts";
import { approvePorts, requireModelServer } from "./host-ports.ts";
import { equipContainer, prepareTool, rebuildContainer, wakeContainer } from "./provision.ts";
import type { Member, Sandbox } from "./sandbox.ts";
import type { ReadySandbox } from "./session.ts";
import { loadTool } from "./tools.ts";
import { Workplace } from "./workplace.ts";

export interface OpenRequest {
  readonly launch: Launch;
  readonly hostPorts: readonly number[];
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
  const [setup] = await Promise.all([
    prepareTool(sandbox, tool, request.launch),
    ...sandbox.members.map((member) => reportHostChanges(sandbox.id, member)),
  ]);
  record.hostPorts = [...new Set([...record.hostPorts, ...request.hostPorts])];
  record.approvedPorts = await approvePorts(setup.hostPorts, record);
  if (request.launch.mode !== "none") await requireModelServer(setup.hostPorts);

  await storeContext(sandbox, request.context);
  const state = (await wakeContainer(sandbox)) ?? (await rebuildContainer(sandbox, tool, request.signal));
  await equipContainer(sandbox, setup, state);
  request.signal.throwIfAborted();
  const claim = stack.move();
  return { sandbox, tool, setup, [Symbol.dispose]: () => claim.dispose() };
}

/** For the user's own commands, beside a running agent too. Repairs the container and the proxy only if they need it. */
export async function enterSandbox(sandbox: Sandbox): Promise<Workplace> {
  using _held = await sandbox.lock();
  const { folder } = sandbox.archive;
  const state = await wakeContainer(sandbox);
  const hadProxy = await Bun.file(proxyFiles(folder).state).exists();
  if (!state || (hadProxy && (await runningProxy(folder))?.containerStartedAt !== state.startedAt)) {
    sandbox.requireRepositories();
    const tool = await loadTool(sandbox.record.tool);
    const setup = await prepareTool(sandbox, tool, { mode: "none", passthrough: [] });
    await equipContainer(sandbox, setup, state ?? (await rebuildContainer(sandbox, tool)));
  }
  return new Workplace(sandbox.container, sandbox.workingFolder, crypto.randomUUID());
}

async function reportHostChanges(id: string, { repository, record }: Member): Promise<void> {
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
