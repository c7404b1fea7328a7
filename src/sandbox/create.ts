import { mkdir, rm } from "node:fs/promises";
import { join, posix } from "node:path";
import { log, withProgress } from "../cli/output/log.ts";
import { Container } from "../engine/docker/container.ts";
import { messageOf } from "../support/errors.ts";
import { isInside } from "../support/files.ts";
import { stateFolder } from "../support/paths.ts";
import { isSecretName } from "../support/secrets.ts";
import { plural } from "../support/text.ts";
import type { ToolSession } from "../tools/session.ts";
import type { Launch } from "../tools/tool.ts";
import { placeTip } from "../workspace/branches.ts";
import { foldersAbove } from "../workspace/paths.ts";
import { fillInBackground } from "./cache/build.ts";
import { type Guess, type Started, settleContainer, startEarly } from "./cache/early-start.ts";
import { contentKey, heldBy, isWorthFilling } from "./cache/entries.ts";
import { removeSandbox } from "./destroy.ts";
import { decideNetwork } from "./network/policy.ts";
import { copyBaselines, type Part, takeBaselines } from "./provision/baselines.ts";
import { deliverCopies, storeCopies } from "./provision/copies.ts";
import { approveSetup, equipContainer, prepareTool } from "./provision/inject.ts";
import { checkOutBaselines, closeContainer } from "./provision/provision.ts";
import { runSetup } from "./provision/setup.ts";
import type { OpenRequest } from "./resume.ts";
import type { ReadySandbox } from "./session/session.ts";
import { type Blueprint, drawBlueprint, type Wishes } from "./spec/resolve.ts";
import { FORMAT_VERSION, type SandboxRecord } from "./state/record.ts";
import { containerName, Sandbox } from "./state/sandbox.ts";
import { SandboxStore } from "./state/store.ts";

export interface CreateRequest extends OpenRequest, Wishes {
  readonly copies: readonly string[];
  readonly usesCache: boolean;
  readonly forceRebuild: boolean;
  /** Start from this sandbox's baselines instead of taking a new snapshot. */
  readonly sameBaselineAs?: Sandbox;
}

/** Makes a sandbox that is ready for its first session. If that fails, nothing of it remains. */
export async function createSandbox(request: CreateRequest): Promise<ReadySandbox> {
  const blueprint = await drawBlueprint(request);
  await vetLaunch(blueprint, request.launch);
  const store = new SandboxStore(crypto.randomUUID().slice(0, 8));
  await mkdir(stateFolder(), { recursive: true });
  await mkdir(store.folder, { mode: 0o700 });
  // CachedCommit from the start, so that `gc` can tell a sandbox in the making from the remains of a killed one.
  using _held = await store.lock();

  const container = new Container(blueprint.engine, containerName(store.id));
  const early = startEarly(container, blueprint, request.usesCache, request.forceRebuild);
  const isEngineUp = early.then(
    () => true,
    () => false,
  );
  let sandbox: Sandbox | undefined;
  try {
    const { sameBaselineAs: original } = request;
    const parts = await (original ? copyBaselines(store, original) : takeBaselines(store, blueprint.placements));
    sandbox = new Sandbox(newRecord(store.id, request, blueprint, parts));
    return await start(sandbox, { request, blueprint, parts, early });
  } catch (error) {
    if (await isEngineUp)
      await (sandbox ? removeSandbox(sandbox) : container.remove()).catch((failure) => log.warn(messageOf(failure)));
    await rm(store.folder, { recursive: true, force: true });
    throw error;
  }
}

async function vetLaunch(blueprint: Blueprint, launch: Launch): Promise<void> {
  // The tool does not see the variables that the project adds, and one of them may be a key.
  if (blueprint.toolChoice.hostVariables.some(isSecretName)) return;
  await blueprint.tool.vet?.({ launch, folders: startingFolders(blueprint) });
}

/** Above several repositories, the agent starts in none. */
function startingFolders({ placements: [first], plan }: Blueprint): string[] {
  if (!first || !isInside(first.containerPath, plan.workingFolder)) return [];
  const folder = posix.relative(first.containerPath, plan.workingFolder);
  return [...new Set(["", ...foldersAbove(folder), folder])].map((path) => join(first.root, path));
}

function newRecord(id: string, request: CreateRequest, blueprint: Blueprint, parts: readonly Part[]): SandboxRecord {
  const { engine, tool, toolChoice, order, plan, user, repositories } = blueprint;
  return {
    formatVersion: FORMAT_VERSION,
    id,
    createdAt: new Date().toISOString(),
    engine: engine.address,
    tool: toolChoice,
    baseImage: order.base,
    image: "",
    home: tool.image.home,
    plan,
    limits: { memory: 0, cpus: 0, pids: 0, blkioWeight: 0 },
    memoryKills: 0,
    isContainerFilled: false,
    repositories: parts.map(({ record }) => record) as SandboxRecord["repositories"],
    network: decideNetwork({ wishes: request.network, user, repositories }),
    fingerprints: [],
    sessions: [],
  };
}

interface Making {
  readonly request: CreateRequest;
  readonly blueprint: Blueprint;
  readonly parts: readonly Part[];
  readonly early: Promise<Guess>;
}

async function start(sandbox: Sandbox, { request, blueprint, parts, early }: Making): Promise<ReadySandbox> {
  const { record, container, store, id } = sandbox;
  const snapshots = parts.map(({ snapshot }) => snapshot);
  const setup = await prepareTool(sandbox, blueprint.tool, request.launch);
  await approveSetup(sandbox, setup, request.launch);
  await storeCopies(
    sandbox,
    request.copies,
    snapshots.map(({ files }) => files),
  );
  await request.context.writeTo(store.path("context"));

  const guess = await early;
  const started = await settleContainer(container, blueprint, guess, snapshots, request);
  request.signal.throwIfAborted();
  Object.assign(record, { image: started.shape.image, limits: guess.limits });
  await sandbox.save();
  for (const {
    repository,
    record: { work },
  } of sandbox.members)
    await placeTip(repository.host, id, work.tip, true);

  const fileCount = snapshots.reduce((sum, { files }) => sum + files.length, 0);
  const label = `Creating sandbox ${id} with ${plural(fileCount, "file")}${started.entry ? ", from the warm cache" : ""}`;
  const isSetUp = await fill(sandbox, setup, started, label, request.signal);
  record.isContainerFilled = true;
  await sandbox.save();
  request.signal.throwIfAborted();

  const mayFill = request.usesCache && isSetUp && !request.sameBaselineAs;
  const wantsFill = mayFill && (await isWorthFilling(started, fileCount));
  const claim = sandbox.claimSession();
  return {
    ...{ sandbox, setup, tool: blueprint.tool },
    [Symbol.dispose]() {
      claim[Symbol.dispose]();
      if (!wantsFill) return;
      // Only now, so that it takes nothing from the session.
      const heads = blueprint.placements.map(({ head }) => head);
      const only = { heads, contentKey: contentKey(started.shape, snapshots) };
      fillInBackground({ ...started.shape, limits: guess.limits, only });
    },
  };
}

/** Workspace, set-up, credentials. Returns whether set-up succeeded. */
async function fill(
  sandbox: Sandbox,
  setup: ToolSession,
  { entry }: Started,
  label: string,
  signal: AbortSignal,
): Promise<boolean> {
  const { container, record } = sandbox;
  const checkOut = (): Promise<void> => checkOutBaselines(sandbox, entry && heldBy(entry));
  const equip = async (): Promise<void> => equipContainer(sandbox, setup, await closeContainer(sandbox));
  let isSetUp = true;
  if (entry || record.plan.setup.length + record.plan.links.length === 0) {
    // None of the repository's code will run, so the credentials need not wait for the files.
    const outcomes = await withProgress(label, () => Promise.allSettled([checkOut(), equip()]));
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  } else {
    await withProgress(label, checkOut);
    isSetUp = await runSetup(container, record.plan, record.repositories, signal);
    await equip();
  }
  await deliverCopies(sandbox);
  return isSetUp;
}
