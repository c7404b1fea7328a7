// Starts a new sandbox's container while the host is still taking its snapshot, from a cached image where one fits.

import type { Container, ContainerOptions } from "../../engine/container.ts";
import type { Engine } from "../../engine/engine.ts";
import type { ImageRequest } from "../../engine/images.ts";
import type { Limits } from "../../engine/limits.ts";
import { decideLimits } from "../../engine/limits.ts";
import { messageOf } from "../../support/errors.ts";
import type { AppEvent } from "../../support/events.ts";
import { Events } from "../../support/events.ts";
import { trace } from "../../support/trace.ts";
import type { Tool } from "../../tools/tool.ts";
import type { Snapshot } from "../../workspace/snapshot.ts";
import type { SandboxSpec } from "../spec/spec.ts";
import { imageRequest } from "../spec/spec.ts";
import { containerOptions } from "../state/plan.ts";
import type { Sandbox } from "../state/sandbox.ts";
import { type CacheEntry, cachedImage, findEntries, markUsed, removeEntry } from "./entries.ts";
import type { CacheKey } from "./key.ts";
import { cacheKeyOf, contentKey } from "./key.ts";
import { ensureToolImage } from "./tool-image.ts";

export interface EarlyStart {
  readonly limits: Limits;
  readonly request: ImageRequest;
  /** Held back, as a question may be on the screen. */
  readonly warnings: readonly AppEvent[];
  /** Absent until the engine has the base. */
  readonly key?: CacheKey;
  /** Those that may fit, depending on the snapshots. */
  readonly entries: readonly CacheEntry[];
  /** The image that the container now runs on. */
  readonly runsOn?: string;
}

interface StartRequest {
  readonly spec: SandboxSpec;
  readonly snapshots: readonly Snapshot[];
  readonly signal: AbortSignal;
}

/** Starts the likeliest image, if the engine has it. */
export async function startEarly(
  engine: Engine,
  container: Container,
  spec: SandboxSpec,
  tool: Tool,
): Promise<EarlyStart> {
  const request = imageRequest(spec, tool);
  const [capacity, image] = await Promise.all([engine.capacity(), engine.images.nameOf(request)]);
  const warnings: AppEvent[] = [];
  const limits = decideLimits(capacity, spec.limits, new Events((event) => warnings.push(event)));
  if (!image || spec.forceRebuild) return { limits, request, warnings, entries: [] };

  const key = cacheKeyOf(spec, image);
  const heads = spec.repositories.map(({ head }) => head);
  const entries = spec.usesCache ? await findEntries(key, heads) : [];
  const likeliest = entries[0] ? cachedImage(entries[0].name) : image;
  const hasStarted = await tryStart(container, containerOptions(spec.plan, likeliest, limits));
  return { limits, request, warnings, key, entries, runsOn: hasStarted ? likeliest : undefined };
}

/** Keeps the container if the snapshots bear the guess out, and otherwise replaces it. */
export async function finishStart(
  { app, container }: Sandbox,
  { limits, request, key, entries, runsOn }: EarlyStart,
  { spec, snapshots, signal }: StartRequest,
): Promise<{ key: CacheKey; entry?: CacheEntry }> {
  if (key) {
    const content = entries.length > 0 ? contentKey(key, snapshots) : undefined;
    const entry = entries.find((candidate) => candidate.contentKey === content);
    const image = entry ? cachedImage(entry.name) : key.image;
    if (runsOn && runsOn !== image) await container.remove();
    const isRunning =
      runsOn === image ||
      (entries.length > 0 && (await tryStart(container, containerOptions(spec.plan, image, limits))));
    // An entry whose image does not start has been pruned.
    if (entry) await (isRunning ? markUsed(entry) : removeEntry(app.engines, entry));
    if (isRunning) return { key, entry };
  }

  const image = await ensureToolImage(app, spec, request, signal);
  await container.create(containerOptions(spec.plan, image, limits));
  return { key: cacheKeyOf(spec, image) };
}

/** A failure that is not about a missing image comes back, with its message, on the last attempt. */
async function tryStart(container: Container, options: ContainerOptions): Promise<boolean> {
  try {
    await container.create(options);
    return true;
  } catch (error) {
    trace(messageOf(error));
    await container.remove();
    return false;
  }
}
