import type { ImageRequest } from "../../engine/images.ts";
import type { App } from "../app.ts";
import type { SandboxSpec } from "../spec/spec.ts";
import { retireEntriesOn } from "./entries.ts";

export async function ensureToolImage(
  { engines, events }: App,
  { engine, forceRebuild }: SandboxSpec,
  request: ImageRequest,
  signal: AbortSignal,
): Promise<string> {
  const image = await engines.open(engine).images.ensure(request, { events, forceRebuild, signal });
  if (forceRebuild) await retireEntriesOn(engines, image);
  return image;
}
