import { mkdir, rm } from "node:fs/promises";
import { join, posix } from "node:path";
import { currentEngineAddress } from "../engine/engine.ts";
import { ensureImage } from "../engine/images.ts";
import { messageOf } from "../support/errors.ts";
import { log, withProgress } from "../support/log.ts";
import { nameList, plural } from "../support/text.ts";
import type { Tool } from "../tools/tool.ts";
import { branchName, placeTip } from "../workspace/branches.ts";
import { noWork } from "../workspace/collect.ts";
import { findSource, Repository, type Source } from "../workspace/repository.ts";
import type { Scope } from "../workspace/scope.ts";
import { type Snapshot, takeSnapshot } from "../workspace/snapshot.ts";
import { Archive } from "./archive.ts";
import { readConfiguration } from "./configuration.ts";
import { storeContext } from "./context.ts";
import { removeSandbox } from "./destroy.ts";
import { approveSetup, equipContainer, prepareTool } from "./equip.ts";
import { decideNetwork } from "./network.ts";
import { fillContainer } from "./provision.ts";
import { FORMAT_VERSION, type RepositoryRecord } from "./record.ts";
import type { OpenRequest } from "./resume.ts";
import { Sandbox } from "./sandbox.ts";
import type { ReadySandbox } from "./session.ts";
import { loadTool } from "./tools.ts";

export interface CreateRequest extends OpenRequest {
  readonly source: string;
  readonly filter: Omit<Scope, "sources">;
  readonly baseImage?: string;
  readonly packs: readonly string[];
  /** Start from this sandbox's baselines instead of taking a new snapshot. */
  readonly sameBaselineAs?: Sandbox;
}

/** Makes a sandbox that is ready for its first session. If that fails, nothing of it remains. */
export async function createSandbox(request: CreateRequest): Promise<ReadySandbox> {
  const source = await findSource(request.source);
  const [tool, engine] = await Promise.all([loadTool(request), currentEngineAddress()]);
  const archive = new Archive(crypto.randomUUID().slice(0, 8));
  await mkdir(join(archive.folder, ".."), { recursive: true });
  await mkdir(archive.folder, { mode: 0o700 });
  try {
    const scope = { ...request.filter, sources: [source.folder] };
    const { record, snapshot } = await snapshotRepository(
      archive,
      source,
      scope,
      posix.join(tool.image.home, "workspace"),
    );
    const sandbox = new Sandbox({
      formatVersion: FORMAT_VERSION,
      id: archive.id,
      createdAt: new Date().toISOString(),
      engine,
      tool: { name: tool.name, version: tool.version, packs: request.packs },
      baseImage: request.baseImage ?? tool.defaultBaseImage,
      image: "",
      home: tool.image.home,
      isContainerFilled: false,
      repositories: [record],
      network: decideNetwork({ wishes: request.network, user: await readConfiguration(), repositories: [] }),
      fingerprints: [],
      sessions: [],
    });
    return await start(sandbox, tool, request, snapshot);
  } catch (error) {
    await rm(archive.folder, { recursive: true, force: true });
    throw error;
  }
}

async function snapshotRepository(
  archive: Archive,
  { root, gitFolder, head }: Source,
  scope: Scope,
  containerPath: string,
): Promise<{ record: RepositoryRecord; snapshot: Snapshot }> {
  const repository = new Repository(root, archive.objects(0));
  await repository.borrowObjectsFrom(join(gitFolder, "objects"));
  const snapshot = await takeSnapshot(repository, head, scope);
  const { baseline, withheld, skipped } = snapshot;
  if (withheld.length > 0) log.info(`Withheld as secret: ${nameList(withheld)} (--include-secrets brings them in)`);
  if (skipped.length > 0)
    log.warn(`Left out, as nested repositories or submodules not checked out: ${nameList(skipped)}`);
  await repository.publish(baseline.commit, [head]);
  const work = noWork(baseline, branchName(archive.id));
  return { snapshot, record: { root, gitFolder, containerPath, scope, withheld, baseline, work, applications: [] } };
}

async function start(sandbox: Sandbox, tool: Tool, request: CreateRequest, snapshot: Snapshot): Promise<ReadySandbox> {
  const { launch, signal } = request;
  const setup = await prepareTool(sandbox, tool, launch);
  await approveSetup(sandbox, setup, launch);
  sandbox.record.image = await ensureImage(sandbox.container.engine, sandbox.record.baseImage, tool.image, signal);
  signal.throwIfAborted();

  await sandbox.save();
  using _held = await sandbox.lock();
  const claim = sandbox.claimSession();
  try {
    await withProgress(`Creating sandbox ${sandbox.id} with ${plural(snapshot.fileCount, "file")}`, async () => {
      for (const { repository, record } of sandbox.members)
        await placeTip(repository.host, sandbox.id, record.work.tip, true);
      await storeContext(sandbox, request.context);
      const state = await fillContainer(sandbox);
      signal.throwIfAborted();
      await equipContainer(sandbox, setup, state);
    });
    signal.throwIfAborted();
    return { sandbox, tool, setup, ...claim };
  } catch (error) {
    await removeSandbox(sandbox).catch((failure) => log.warn(messageOf(failure)));
    throw error;
  }
}
