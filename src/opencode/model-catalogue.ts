// The models to choose from, and their reasoning effort levels.

import { join } from "node:path";
import * as v from "valibot";
import { messageOf } from "../support/errors.ts";
import { readText } from "../support/files.ts";
import { homeFolder } from "../support/paths.ts";
import { trace } from "../support/trace.ts";
import type { ConfigFile } from "./config-file.ts";
import { askOpenCodeForModels } from "./model-listing.ts";
import { openCodeFolders } from "./paths.ts";
import { type ListedModel, variantsCachePath } from "./variants-cache.ts";

/** Provider, then model id, then its effort levels in rising order. */
export type ModelCatalogue = ReadonlyMap<string, ReadonlyMap<string, readonly string[]>>;

const ANSWER_TIMEOUT_MS = 20_000;
const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

const Cache = v.record(v.string(), v.record(v.string(), v.array(v.string())));
const Providers = v.record(v.string(), v.object({ models: v.optional(v.record(v.string(), v.unknown()), {}) }));

/** Never fails: a source that cannot be read adds nothing, and a model's id can always be typed. */
export async function loadModelCatalogue(files: readonly ConfigFile[], stop: AbortSignal): Promise<ModelCatalogue> {
  const signal = AbortSignal.any([stop, AbortSignal.timeout(ANSWER_TIMEOUT_MS)]);
  const cached = await readCachedVariants().catch(ignore);
  const usable = await askOpenCodeForModels(files, signal).catch(ignore);
  const known = usable ?? (await readKnownModels(files));
  return toCatalogue([...known, ...(cached ?? [])]);
}

/** Of two listings of one model, the first that knows variants counts. */
function toCatalogue(models: readonly ListedModel[]): ModelCatalogue {
  const catalogue = new Map<string, Map<string, readonly string[]>>();
  for (const { provider, id, variants } of models) {
    const ofProvider = catalogue.get(provider) ?? new Map<string, readonly string[]>();
    catalogue.set(provider, ofProvider);
    if (!ofProvider.get(id)?.length) ofProvider.set(id, variants.toSorted(byEffort));
  }
  return catalogue;
}

/** Names that we cannot rank come last. */
function byEffort(a: string, b: string): number {
  const rank = (name: string): number => (EFFORTS.includes(name) ? EFFORTS.indexOf(name) : EFFORTS.length);
  return rank(a) - rank(b) || a.localeCompare(b, "en", { numeric: true });
}

async function readCachedVariants(): Promise<ListedModel[]> {
  const cache = v.parse(Cache, await readJson(variantsCachePath(homeFolder())));
  return Object.entries(cache).flatMap(([provider, models]) =>
    Object.entries(models).map(([id, variants]) => ({ provider, id, variants })),
  );
}

/** The models in the user's config and in the list that OpenCode last downloaded, logged in or not. */
async function readKnownModels(files: readonly ConfigFile[]): Promise<ListedModel[]> {
  const downloaded = await readJson(join(openCodeFolders().cache, "models.json")).catch(ignore);
  const sources = [downloaded, ...files.flatMap(({ config }) => [config.provider, config.providers])];
  return sources
    .flatMap((source) => Object.entries(v.parse(v.fallback(Providers, {}), source)))
    .flatMap(([provider, { models }]) => Object.keys(models).map((id) => ({ provider, id, variants: [] })));
}

async function readJson(path: string): Promise<unknown> {
  return JSON.parse((await readText(path)) ?? "{}");
}

function ignore(error: unknown): undefined {
  trace(`A source of models was skipped: ${messageOf(error)}`);
}
