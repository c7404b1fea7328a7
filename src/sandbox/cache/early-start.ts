// Starts a new sandbox's container while the host is still taking its snapshot, from a cached image where one fits.

import type { Container, Waiting } from "../../engine/container.ts";
import type { Engine } from "../../engine/engine.ts";
import { type ImageRequest, MissingImageError } from "../../engine/images.ts";
import { decideLimits, type Limits } from "../../engine/limits.ts";
import { CancelledError, messageOf } from "../../support/errors.ts";
import type { AppEvent } from "../../support/events.ts";
import { Events } from "../../support/events.ts";
import { trace } from "../../support/trace.ts";
import type { Tool } from "../../tools/tool.ts";
import type { Snapshot } from "../../workspace/snapshot/snapshot.ts";
import type { App } from "../app.ts";
import type { SandboxSpec } from "../spec/spec.ts";
import { imageRequest } from "../spec/spec.ts";
import { containerOptions } from "../state/plan.ts";
import { type CacheEntry, cachedImage, findEntries, markUsed, removeEntry } from "./entries.ts";
import { type CacheKey, cacheKeyOf, contentKey } from "./key.ts";
import { ensureToolImage } from "./tool-image.ts";

export interface StartRequest {
  readonly spec: SandboxSpec;
  readonly tool: Tool;
  readonly willBeIsolated: boolean;
  readonly signal: AbortSignal;
}

export interface Started {
  readonly limits: Limits;
  readonly key: CacheKey;
  /** Given, the container runs on its image. */
  readonly entry?: CacheEntry;
}

interface Guess {
  /** Absent until the engine has the base. */
  readonly key?: CacheKey;
  /** Those that may fit, depending on the snapshots. */
  readonly entries: readonly CacheEntry[];
  /** The image that the container now runs on. */
  readonly runsOn?: string;
}

export class EarlyStart {
  private readonly contents: ImageRequest;
  private readonly abandoned = new AbortController();
  /** Until `finish`, as a question may be on the screen. */
  private heldBack?: AppEvent[] = [];
  private readonly waiting: Required<Waiting>;
  private readonly limits: Promise<Limits>;
  private readonly guess: Promise<Guess>;
  private readonly hasSucceeded: Promise<boolean>;

  /** Starts the likeliest image, if the engine has it. */
  constructor(
    private readonly app: App,
    private readonly container: Container,
    private readonly request: StartRequest,
  ) {
    const { spec, tool, signal } = request;
    const events = new Events((event) => (this.heldBack ? this.heldBack.push(event) : app.events.emit(event)));
    this.contents = imageRequest(spec, tool);
    this.waiting = { events, signal: AbortSignal.any([signal, this.abandoned.signal]) };
    this.limits = this.engine.capacity().then((capacity) => decideLimits(capacity, spec.limits, events));
    this.guess = this.startLikeliest();
    this.hasSucceeded = Promise.allSettled([this.guess]).then(([{ status }]) => status === "fulfilled");
  }

  /** Keeps the container if the snapshots bear the guess out, and otherwise replaces it. */
  async finish(snapshots: readonly Snapshot[]): Promise<Started> {
    const { app, container, request } = this;
    for (const event of this.heldBack ?? []) app.events.emit(event);
    this.heldBack = undefined;
    const [limits, { key, entries, runsOn }] = await Promise.all([this.limits, this.guess]);
    if (key) {
      const content = entries.length > 0 ? contentKey(key, snapshots) : undefined;
      const entry = entries.find((candidate) => candidate.contentKey === content);
      const image = entry ? cachedImage(entry.name) : key.image;
      if (runsOn && runsOn !== image) await container.remove();
      const isRunning = runsOn === image || (entries.length > 0 && (await this.tryStart(image)));
      // An entry whose image does not start has been pruned.
      if (entry) await (isRunning ? markUsed(entry) : removeEntry(app.engines, entry));
      if (isRunning) return { limits, key, entry };
    }

    const image = await ensureToolImage(app, request.spec, this.contents, request.signal);
    await this.start(image);
    return { limits, key: cacheKeyOf(request.spec, image) };
  }

  /** Stops waiting for room. Returns whether the engine may have a container to remove. */
  abandon(): Promise<boolean> {
    this.abandoned.abort(new CancelledError());
    return this.hasSucceeded;
  }

  private get engine(): Engine {
    return this.app.engines.open(this.request.spec.engine);
  }

  private async startLikeliest(): Promise<Guess> {
    const { spec } = this.request;
    const [, image] = await Promise.all([this.limits, this.engine.images.nameOf(this.contents)]);
    if (!image || spec.forceRebuild) return { entries: [] };
    const key = cacheKeyOf(spec, image);
    const heads = spec.repositories.map(({ head }) => head);
    const entries = spec.usesCache ? await findEntries(key, heads) : [];
    const likeliest = entries[0] ? cachedImage(entries[0].name) : image;
    return { key, entries, runsOn: (await this.tryStart(likeliest)) ? likeliest : undefined };
  }

  /** False when the engine lacks the image. */
  private async tryStart(image: string): Promise<boolean> {
    try {
      await this.start(image);
      return true;
    } catch (error) {
      trace(messageOf(error));
      await this.container.remove().catch((failure) => trace(messageOf(failure)));
      this.waiting.signal.throwIfAborted();
      // The error's word comes first, since another command may have finished the image by now.
      const wasMissing = error instanceof MissingImageError || !(await this.engine.images.has(image));
      if (!wasMissing) throw error;
      return false;
    }
  }

  private async start(image: string): Promise<void> {
    const { spec, willBeIsolated } = this.request;
    const options = containerOptions(spec.plan, image, await this.limits);
    await this.container.create({ ...options, contents: this.contents, willBeIsolated }, this.waiting);
  }
}
