// What sandboxes that start from one snapshot have in common. It is made once, before any of them.

import { messageOf } from "../support/errors.ts";
import type { App } from "./app.ts";
import { loadTool } from "./app.ts";
import { cacheKeyOf, holdsSecrets } from "./cache/key.ts";
import { newRecord, preflight } from "./create.ts";
import { decideNetwork } from "./network/policy.ts";
import type { NewRepository } from "./provision/baselines.ts";
import { takeBaselines } from "./provision/baselines.ts";
import { readContextFiles } from "./provision/context.ts";
import { readCopies } from "./provision/copies.ts";
import { hasSetup } from "./provision/setup.ts";
import { prepareSession } from "./session/prepare.ts";
import type { SessionRequest } from "./session/request.ts";
import type { SandboxSpec, StoredBaseline } from "./spec/spec.ts";
import { Sandbox } from "./state/sandbox.ts";
import { SandboxStore } from "./state/store.ts";
import { buildImage, warmCache } from "./warm.ts";

/** Fewer are checked out about as fast as a container starts. */
const MANY_FILES = 1000;

export class Siblings implements AsyncDisposable {
  private constructor(
    private readonly app: App,
    /** It has no record, so only `gc` ever sees it, and only once we have been killed. */
    private readonly store: SandboxStore,
    private readonly held: Disposable,
    private readonly repositories: readonly NewRepository[],
  ) {}

  static async takeBaseline(app: App, spec: SandboxSpec): Promise<Siblings> {
    const { store, held } = await SandboxStore.create();
    try {
      return new Siblings(app, store, held, await takeBaselines(store, spec, app.events));
    } catch (error) {
      await store.remove().finally(() => held[Symbol.dispose]());
      throw error;
    }
  }

  /** Meets every refusal and asks every question that creating such a sandbox would, and makes nothing. */
  async rehearse(spec: SandboxSpec, { launch, network: options, context }: SessionRequest): Promise<void> {
    const { app, store, repositories } = this;
    const [tool] = await Promise.all([loadTool(app, spec.tool), readContextFiles(context)]);
    await preflight(spec, tool, launch);
    const network = decideNetwork({ options, ...spec.network }, app.events);
    const sandbox = Sandbox.of(app, newRecord(store.id, spec, tool, network, repositories));
    await readCopies(sandbox.record, spec.copies);
    await prepareSession(sandbox, tool, { launch, network });
  }

  /** Builds the image, and where `count` sandboxes gain by it, runs set-up once for them all. */
  async prepare(spec: SandboxSpec, count: number, signal: AbortSignal): Promise<void> {
    const { app } = this;
    const key = cacheKeyOf(spec, await buildImage(app, spec, signal));
    const fileCount = this.repositories.reduce((sum, { snapshot }) => sum + snapshot.files.length, 0);
    const isWorthIt = count > 1 && (hasSetup(spec.plan) || fileCount >= MANY_FILES);
    if (!isWorthIt || !spec.usesCache || holdsSecrets(key) || !app.engines.open(spec.engine).saveAsImage) return;
    await warmCache(app, { ...spec, forceRebuild: false }, signal).catch((error) => {
      signal.throwIfAborted();
      app.events.warn(`${messageOf(error)}. Each sandbox runs its own set-up`);
    });
  }

  /** For one of them. */
  specFor(spec: SandboxSpec): SandboxSpec {
    const baselines = this.repositories.map(({ record }, index): StoredBaseline => {
      // Another tool may have another home folder.
      const { root, gitFolder, containerPath, scope } = spec.repositories[index] ?? record;
      const { baseline, withheld } = record;
      return {
        placement: { root, gitFolder, containerPath, scope },
        baseline,
        withheld,
        objectFolder: this.store.objects(index),
      };
    });
    return { ...spec, baselines, forceRebuild: false };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    using _held = this.held;
    await this.store.remove();
  }
}
