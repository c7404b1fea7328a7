// Work that is done ahead of a `create`.

import { decideLimits } from "../engine/limits.ts";
import type { App } from "./app.ts";
import { loadTool } from "./app.ts";
import { buildCache } from "./cache/build.ts";
import { cacheKeyOf, holdsSecrets } from "./cache/key.ts";
import { ensureToolImage } from "./cache/tool-image.ts";
import type { SandboxSpec } from "./spec/spec.ts";
import { imageRequest } from "./spec/spec.ts";

/** Returns the image's name. */
export async function buildImage(app: App, spec: SandboxSpec, signal: AbortSignal): Promise<string> {
  return ensureToolImage(app, spec, imageRequest(spec, await loadTool(app, spec.tool)), signal);
}

/** Returns whether there was anything to do. */
export async function warmCache(app: App, spec: SandboxSpec, signal: AbortSignal): Promise<boolean> {
  const key = cacheKeyOf(spec, await buildImage(app, spec, signal));
  if (holdsSecrets(key)) app.events.warn("The image keeps the secret files that you included, until gc removes it");
  const limits = decideLimits(await app.engines.open(spec.engine).capacity(), spec.limits, app.events);
  return buildCache(app, { ...key, limits }, signal);
}
