// The first step of a new sandbox: a snapshot of each repository, in the store's object stores.
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { log } from "../../cli/output/log.ts";
import { nameList } from "../../support/text.ts";
import { branchName } from "../../workspace/branches.ts";
import { noWork } from "../../workspace/collect.ts";
import { Repository } from "../../workspace/repository.ts";
import { type Snapshot, takeSnapshot } from "../../workspace/snapshot.ts";
import { listTree } from "../../workspace/trees.ts";
import type { Placement } from "../state/plan.ts";
import type { RepositoryRecord } from "../state/record.ts";
import type { Sandbox } from "../state/sandbox.ts";
import type { SandboxStore } from "../state/store.ts";

export interface Part {
  readonly record: RepositoryRecord;
  readonly snapshot: Snapshot;
}

export function takeBaselines(
  store: SandboxStore,
  placements: readonly (Placement & { head: string })[],
): Promise<Part[]> {
  return Promise.all(
    placements.map(async ({ head, ...placement }, index) => {
      const repository = new Repository(placement.root, store.objects(index));
      await repository.borrowObjectsFrom(join(placement.gitFolder, "objects"));
      const snapshot = await takeSnapshot(repository, head, placement.scope);
      const { withheld, skipped } = snapshot;
      const place = placements.length > 1 ? ` in ${placement.root}` : "";
      if (withheld.length > 0)
        log.info(`Withheld as secret${place}: ${nameList(withheld)} (--include-secrets brings them in)`);
      if (skipped.length > 0)
        log.warn(`Left out${place}, as nested repositories or submodules not checked out: ${nameList(skipped)}`);
      await repository.publish(snapshot.baseline.commit, [head]);
      return toPart(store, placement, snapshot);
    }),
  );
}

/** The same baselines as another sandbox has, however the host has changed since. */
export function copyBaselines(store: SandboxStore, original: Sandbox): Promise<Part[]> {
  return Promise.all(
    original.members.map(async ({ record, repository }, index) => {
      await cp(original.store.objects(index), store.objects(index), { recursive: true });
      const { baseline, withheld } = record;
      return toPart(store, record, {
        baseline,
        withheld,
        skipped: [],
        files: await listTree(repository.git, baseline.innerCommit),
      });
    }),
  );
}

function toPart({ id }: SandboxStore, placement: Placement, snapshot: Snapshot): Part {
  const { baseline, withheld } = snapshot;
  return {
    snapshot,
    record: { ...placement, baseline, withheld, copies: [], work: noWork(baseline, branchName(id)), applications: [] },
  };
}
