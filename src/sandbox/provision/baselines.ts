// The first step of a new sandbox: a snapshot of each repository, in the store's object folders.

import { cp } from "node:fs/promises";
import { join, posix } from "node:path";
import { PatchlabError } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import { isInside } from "../../support/files.ts";
import { nameList } from "../../support/text.ts";
import { branchName } from "../../workspace/branches.ts";
import { noWork } from "../../workspace/collect/collect.ts";
import { toGitPath, toText } from "../../workspace/git/paths.ts";
import { listTree } from "../../workspace/git/trees.ts";
import { Repository } from "../../workspace/repository.ts";
import { type Snapshot, takeSnapshot } from "../../workspace/snapshot/snapshot.ts";
import { warnOfIdlePatterns } from "../protection.ts";
import type { SandboxSpec, StoredBaseline } from "../spec/spec.ts";
import type { Placement } from "../state/plan.ts";
import type { RepositoryRecord } from "../state/record.ts";
import type { SandboxStore } from "../state/store.ts";
import { announceOmissions } from "./omissions.ts";

export interface NewRepository {
  readonly record: RepositoryRecord;
  readonly snapshot: Snapshot;
}

export function takeBaselines(store: SandboxStore, spec: SandboxSpec, events: Events): Promise<NewRepository[]> {
  if (spec.baselines) return Promise.all(spec.baselines.map((stored, index) => copyBaseline(store, stored, index)));
  return Promise.all(
    spec.repositories.map(async ({ head, ...placement }, index) => {
      const repository = await borrowRepository(placement, store.objects(index));
      const snapshot = await takeSnapshot(repository, head, placement.scope);
      requireFilesIn(spec.plan.workingFolder, placement, snapshot);
      announceRules(placement, snapshot, events);
      const place = spec.repositories.length > 1 ? ` in ${placement.root}` : "";
      announceOmissions(snapshot, place, events);
      warnOfIdlePatterns(placement.scope, snapshot, place, events);
      await repository.publish(snapshot.baseline.commit, [head]);
      return newRepository(store, placement, snapshot);
    }),
  );
}

/** The user's repository, with the objects that we make kept apart in `objectFolder`. */
export async function borrowRepository({ root, gitFolder }: Placement, objectFolder: string): Promise<Repository> {
  const repository = new Repository(root, objectFolder);
  await repository.borrowObjectsFrom(join(gitFolder, "objects"));
  return repository;
}

function requireFilesIn(workingFolder: string, { containerPath }: Placement, { files }: Snapshot): void {
  if (workingFolder === containerPath || !isInside(containerPath, workingFolder)) return;
  const folder = posix.relative(containerPath, workingFolder);
  const prefix = toGitPath(`${folder}/`);
  if (files.some(({ path }) => path.startsWith(prefix))) return;
  throw new PatchlabError(`No file of ${folder} would reach the sandbox, and the agent is to start there`, {
    hints: ["Check --include and --exclude, and that git does not ignore the folder"],
  });
}

function announceRules({ scope }: Placement, { files }: Snapshot, events: Events): void {
  if (!scope.rules) return;
  const rules = new Set(scope.rules.map(toGitPath));
  const brought = files.filter(({ path }) => rules.has(path)).map(({ path }) => toText(path));
  if (brought.length > 0) events.info(`The agent's rules come along from above: ${nameList(brought)}`);
}

async function copyBaseline(store: SandboxStore, stored: StoredBaseline, index: number): Promise<NewRepository> {
  const { placement, baseline, withheld, objectFolder } = stored;
  await cp(objectFolder, store.objects(index), { recursive: true });
  const files = await listTree(new Repository(placement.root, store.objects(index)).git, baseline.innerCommit);
  return newRepository(store, placement, { baseline, withheld, omissions: new Map(), files });
}

function newRepository({ id }: SandboxStore, placement: Placement, snapshot: Snapshot): NewRepository {
  const { baseline, withheld } = snapshot;
  const work = noWork(baseline, branchName(id));
  return {
    snapshot,
    record: { ...placement, baseline, withheld, copies: [], work, updates: [], applications: [], handovers: [] },
  };
}
