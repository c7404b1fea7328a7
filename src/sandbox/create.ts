import { join, posix } from "node:path";
import { messageOf } from "../support/errors.ts";
import { isInside } from "../support/files.ts";
import { isSecretName } from "../support/secrets.ts";
import { plural } from "../support/text.ts";
import type { Launch, Tool } from "../tools/tool.ts";
import { placeTip } from "../workspace/branches.ts";
import { foldersDownTo } from "../workspace/git/paths.ts";
import type { Snapshot } from "../workspace/snapshot/snapshot.ts";
import type { App } from "./app.ts";
import { loadTool } from "./app.ts";
import { buildCacheInBackground } from "./cache/build.ts";
import { EarlyStart } from "./cache/early-start.ts";
import { cachedCommits, isWorthCaching } from "./cache/entries.ts";
import { contentKey } from "./cache/key.ts";
import { removeSandbox } from "./destroy.ts";
import { requireCountable } from "./meter/caps.ts";
import { decideNetwork } from "./network/policy.ts";
import type { NewRepository } from "./provision/baselines.ts";
import { takeBaselines } from "./provision/baselines.ts";
import { baselineCheckouts } from "./provision/checkout.ts";
import { readContextFiles } from "./provision/context.ts";
import { storeCopies } from "./provision/copies.ts";
import type { ProvisionRequest } from "./provision/provision.ts";
import { provision } from "./provision/provision.ts";
import { prepareSession } from "./session/prepare.ts";
import type { ReadySandbox, SessionRequest } from "./session/request.ts";
import type { SandboxSpec } from "./spec/spec.ts";
import { FORMAT_VERSION } from "./state/migrations.ts";
import { claimName } from "./state/names.ts";
import type { NetworkRecord, SandboxRecord } from "./state/record.ts";
import { containerName, LockedSandbox } from "./state/sandbox.ts";
import { SandboxStore } from "./state/store.ts";

interface Creation {
  readonly spec: SandboxSpec;
  readonly tool: Tool;
  readonly launch: Launch;
  readonly snapshots: readonly Snapshot[];
  readonly early: EarlyStart;
  readonly signal: AbortSignal;
}

/** Makes a sandbox that is ready for its first session. If that fails, nothing of it remains. */
export async function createSandbox(
  app: App,
  spec: SandboxSpec,
  request: SessionRequest,
  signal: AbortSignal,
): Promise<ReadySandbox> {
  const { launch } = request;
  const [tool, context] = await Promise.all([loadTool(app, spec.tool), readContextFiles(request.context)]);
  await preflight(spec, tool, launch);
  const network = decideNetwork({ options: request.network, ...spec.network }, app.events);

  const { store, held } = await SandboxStore.create();
  using stack = new DisposableStack();
  stack.use(held);
  if (spec.name !== undefined) {
    await claimName(store, spec.name, spec.repositories[0]?.gitFolder ?? "").catch(async (error) => {
      await store.remove();
      throw error;
    });
  }

  const container = app.engines.open(spec.engine).container(containerName(store.id));
  const early = new EarlyStart(app, container, { spec, tool, willBeIsolated: network.mode === "locked", signal });
  let sandbox: LockedSandbox | undefined;
  try {
    const repositories = await takeBaselines(store, spec, app.events);
    const record = newRecord(store.id, spec, tool, network, repositories);
    sandbox = stack.use(LockedSandbox.unsaved(app, record, held));
    await context.writeTo(store.path("context"));
    const snapshots = repositories.map(({ snapshot }) => snapshot);
    return await fillSandbox(sandbox, { spec, tool, launch, snapshots, early, signal });
  } catch (error) {
    const isEngineUp = await early.abandon();
    const remove = (): Promise<void> => (sandbox ? removeSandbox(sandbox) : container.remove());
    if (isEngineUp) await remove().catch((failure) => app.events.warn(messageOf(failure)));
    await store.remove();
    throw error;
  }
}

async function fillSandbox(sandbox: LockedSandbox, creation: Creation): Promise<ReadySandbox> {
  const { spec, tool, launch, snapshots, signal } = creation;
  const { id, container, events } = sandbox;
  const prepared = await prepareSession(sandbox, tool, { launch, network: sandbox.record.network });
  const repositories = await storeCopies(sandbox, spec.copies, snapshots);

  const { key, entry, limits } = await creation.early.finish(snapshots);
  signal.throwIfAborted();
  await sandbox.update({ image: key.image, limits, repositories });
  for (const { repository, record } of sandbox.repositories)
    await placeTip(repository.host, id, record.work.tip, { isNew: true });

  const fileCount = snapshots.reduce((sum, { files }) => sum + files.length, 0);
  const request: ProvisionRequest = {
    container,
    plan: spec.plan,
    limits,
    checkouts: baselineCheckouts(sandbox, entry && cachedCommits(entry)),
    isCached: entry !== undefined,
    label: `Creating sandbox ${sandbox.label} with ${plural(fileCount, "file")}${entry ? ", from the warm cache" : ""}`,
    events,
    signal,
  };
  const isSetUp = await provision(request, { sandbox, prepared });
  signal.throwIfAborted();

  const mayCache = spec.usesCache && isSetUp && !spec.baselines && sandbox.engine.saveAsImage !== undefined;
  const wantsCache = mayCache && (await isWorthCaching(key, entry, fileCount));
  const claim = sandbox.claimSession();
  return {
    sandbox: sandbox.unlocked,
    tool,
    session: prepared.session,
    [Symbol.dispose]() {
      claim[Symbol.dispose]();
      // Only now, so that it takes nothing from the session.
      if (!wantsCache) return;
      const only = { heads: spec.repositories.map(({ head }) => head), contentKey: contentKey(key, snapshots) };
      buildCacheInBackground({ ...key, limits, only });
    },
  };
}

export async function preflight(
  { tool: choice, repositories: [first], plan, variables }: SandboxSpec,
  tool: Tool,
  launch: Launch,
): Promise<void> {
  requireCountable(tool, launch);
  // The tool does not see the variables that the project adds, and one of them may be a key.
  if ([...choice.hostVariables, ...Object.keys(variables)].some(isSecretName)) return;
  // Above several repositories, the agent starts in none.
  const startsInFirst = first && isInside(first.containerPath, plan.workingFolder);
  const folders = startsInFirst
    ? foldersDownTo(posix.relative(first.containerPath, plan.workingFolder)).map((path) => join(first.root, path))
    : [];
  await tool.preflight?.({ launch, folders });
}

export function newRecord(
  id: string,
  spec: SandboxSpec,
  tool: Tool,
  network: NetworkRecord,
  repositories: readonly NewRepository[],
): SandboxRecord {
  return {
    formatVersion: FORMAT_VERSION,
    id,
    name: spec.name,
    createdAt: new Date().toISOString(),
    engine: spec.engine,
    tool: spec.tool,
    baseImage: spec.baseImage,
    image: "",
    home: tool.image.home,
    plan: spec.plan,
    variables: spec.variables,
    limits: { memory: 0, cpus: 0, pids: 0, blkioWeight: 0 },
    memoryKills: 0,
    isContainerFilled: false,
    repositories: repositories.map(({ record }) => record),
    network,
    fingerprints: [],
    sessions: [],
    notes: [],
  };
}
