// What decides whether two sandboxes may share a cached image. Stored entries carry hashes of these values.

import * as v from "valibot";
import { EngineAddress } from "../../engine/engine.ts";
import { contentHash } from "../../support/hash.ts";
import { stateFolder } from "../../support/paths.ts";
import type { Parsed } from "../../support/schemas.ts";
import { toText } from "../../workspace/git/paths.ts";
import { isSecretFile } from "../../workspace/scope.ts";
import type { Snapshot } from "../../workspace/snapshot/snapshot.ts";
import { setupInputTest } from "../spec/setup-plan.ts";
import type { SandboxSpec } from "../spec/spec.ts";
import { ContainerPlan, Placement } from "../state/plan.ts";

/** All but the files' content. */
export const CacheKey = v.object({
  engine: EngineAddress,
  image: v.string(),
  plan: ContainerPlan,
  placements: v.array(Placement),
});
export type CacheKey = Parsed<typeof CacheKey>;

export function cacheKeyOf({ engine, plan, repositories }: SandboxSpec, toolImage: string): CacheKey {
  // What is protected makes no difference to the image.
  const placements = repositories.map((one) => ({ ...one, scope: { ...one.scope, protected: undefined } }));
  return { engine, image: toolImage, plan, placements };
}

export function hashCacheKey(key: CacheKey): string {
  const parsed = v.parse(CacheKey, key);
  // Without the parts that are at their default, so that adding one to the plan keeps the stored entries valid.
  const defaults: Record<string, unknown> = v.getDefaults(ContainerPlan);
  const parts = Object.entries(parsed.plan).filter(([name, value]) => !Bun.deepEquals(value, defaults[name]));
  return contentHash([stateFolder(), { ...parsed, plan: Object.fromEntries(parts) }]);
}

/** What set-up has read, and the files that are secret for their content. */
export function contentKey({ plan }: CacheKey, snapshots: readonly Snapshot[]): string {
  const isInput = setupInputTest(plan);
  return contentHash(
    snapshots.map(({ files, withheld, history }) => [
      files.filter(({ path }) => isInput(path)).map(({ path, oid }) => [toText(path), oid]),
      withheld.filter((path) => !isSecretFile(path)),
      // An image from before a file got its secret name has it under the old one.
      ...(history?.disguised ?? []),
    ]),
  );
}

export function holdsSecrets({ placements }: CacheKey): boolean {
  return placements.some(({ scope }) => scope.includeSecrets || scope.includedSecrets !== undefined);
}
