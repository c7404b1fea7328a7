// Brings what has happened on the host into a sandbox.

import { nameList, plural } from "../../support/text.ts";
import { requireSettledHost } from "../../workspace/apply/readiness.ts";
import { lockRepository } from "../../workspace/apply/transaction.ts";
import { beforeUpdateRef, branchName, isSandboxBranch, tipRef, updateRefs } from "../../workspace/branches.ts";
import { noWork, uncheckedWork } from "../../workspace/collect/collect.ts";
import { toText } from "../../workspace/git/paths.ts";
import type { Repository } from "../../workspace/repository.ts";
import { findSource } from "../../workspace/repository.ts";
import type { Update } from "../../workspace/rounds/update.ts";
import { planUpdate } from "../../workspace/rounds/update.ts";
import { startingPoint } from "../../workspace/snapshot/snapshot.ts";
import { requireNoLeak } from "../collect.ts";
import { announceOmissions } from "../provision/omissions.ts";
import { requireNoConflicts } from "../review.ts";
import { setupInputTest } from "../spec/setup-plan.ts";
import type { RepositoryRecord } from "../state/record.ts";
import { hasWork, originOf, type SandboxRecord } from "../state/record.ts";
import type { Sandbox, SandboxRepository } from "../state/sandbox.ts";
import { betweenSessions, replaceWork } from "./between-sessions.ts";
import { pathsInside, updateNote } from "./notes.ts";

export interface RepositoryUpdate extends Update {
  readonly one: SandboxRepository;
  /** The changed files that set-up reads. */
  readonly setupInputs: readonly string[];
  /** Where the new baseline was taken. Absent when it stays. */
  readonly from?: { readonly root: string; readonly branch: string; readonly head: string };
}

/** Returns what it did for each repository that had something new. */
export function updateSandbox(sandbox: Sandbox): Promise<RepositoryUpdate[]> {
  return betweenSessions(sandbox, async (locked) => {
    requireNoLeak(locked);
    requireNoConflicts(locked);
    const updates: RepositoryUpdate[] = [];
    for (const one of locked.repositories) {
      const update = await planFor(locked, one);
      if (update) updates.push(update);
    }
    if (updates.length === 0) return [];

    const records = [...locked.record.repositories];
    for (const update of updates) {
      await keepCommits(locked, update);
      records[update.one.index] = updatedRecord(locked, update);
    }
    await replaceWork(locked, { repositories: records }, noteOn(locked.record, updates));
    return updates;
  });
}

async function planFor(sandbox: Sandbox, one: SandboxRepository): Promise<RepositoryUpdate | undefined> {
  const { id, events } = sandbox;
  const { record } = one;
  using _held = await lockRepository(record.gitFolder, events);
  const source = await findWorktree(sandbox, one);
  const repository = source ? one.repository.inWorktree(source.root) : one.repository;
  const request = { ...originOf(record), id, work: record.work, applications: record.applications, head: source?.head };
  const update = await events.step(`Reading ${repository.root}`, () => planUpdate(repository, request));
  if (!update) return undefined;
  const setupInputs = update.changed.filter(setupInputTest(sandbox.record.plan)).map(toText);
  if (!update.snapshot || !source) return { ...update, one, setupInputs };

  const place = sandbox.repositories.length > 1 ? ` in ${record.root}` : "";
  const known = new Set(record.withheld);
  const omissions = new Map([...update.snapshot.omissions].filter(([path]) => !known.has(toText(path))));
  announceOmissions({ ...update.snapshot, omissions }, place, events);
  await warnOfDroppedCommits(sandbox, repository, record, source.head);
  return { ...update, one, setupInputs, from: source };
}

/** As for `apply`, the current worktree comes first. One that shows the sandbox's own work is no baseline. */
async function findWorktree(
  { id, events }: Sandbox,
  { record, repository }: SandboxRepository,
): Promise<RepositoryUpdate["from"]> {
  const here = await findSource(".").catch(() => undefined);
  for (const root of new Set([...(here?.gitFolder === record.gitFolder ? [here.root] : []), repository.root])) {
    const { host } = repository.inWorktree(root);
    const [{ head }, branch] = await Promise.all([findSource(root), host.text(["branch", "--show-current"])]);
    const showsWork = branch ? isSandboxBranch(branch, id) : head === record.work.tip && hasWork(record);
    if (!showsWork) {
      await requireSettledHost(host, id);
      return { root, branch, head };
    }
    events.info(
      `${root} has the sandbox's own work checked out, so only what you commit to its branch is brought from there`,
    );
  }
  return undefined;
}

async function warnOfDroppedCommits(
  { id, events }: Sandbox,
  { git, root }: Repository,
  record: RepositoryRecord,
  head: string,
): Promise<void> {
  const start = await startingPoint(git, record.baseline);
  const count = ["rev-list", "--count", "--cherry-pick", "--left-only", `${start.head}...${head}`];
  // A partial clone may lack what it takes to tell a rebased commit from a lost one, and then nothing is said.
  const dropped = Number((await git.attempt(count)).stdout.toString());
  if (dropped === 0) return;
  events.warn(
    `What is checked out in ${root} lacks ${plural(dropped, "commit")} that the sandbox started from, and now so does the sandbox`,
    `If that is not what you meant, switch back and update again. The work as it was is at ${beforeUpdateRef(id)}`,
  );
}

/** Before the record names them, the commits are in the repository, on refs. */
async function keepCommits(
  { id, label, events }: Sandbox,
  { one, baseline, from, userCommits }: RepositoryUpdate,
): Promise<void> {
  const { repository, record } = one;
  if (from) await repository.publish(baseline.commit, [from.head]);
  const refs = new Map([
    [tipRef(id, baseline.commit), baseline.commit],
    [beforeUpdateRef(id), record.work.tip],
  ]);
  for (const { branch, leftOut } of userCommits.filter((commits) => commits.leftOut.length > 0)) {
    const name = `${branchName(id)}-${branch.commit.slice(0, 7)}-yours`;
    refs.set(`refs/heads/${name}`, branch.commit);
    events.warn(
      `Your changes to ${nameList(leftOut.map(toText))} cannot be a part of the work of sandbox ${label}`,
      `Those paths are withheld, protected, left out or in a submodule. Your commits stay whole on the branch ${name}`,
    );
  }
  await updateRefs(
    repository.host,
    id,
    [...refs].map(([ref, commit]) => `update ${ref} ${commit}`),
  );
}

function updatedRecord({ record: { sessions } }: Sandbox, update: RepositoryUpdate): RepositoryRecord {
  const { one, baseline, snapshot, base, innerTip, userCommits } = update;
  const { record } = one;
  const { tip, branch, leftInside } = record.work;
  const next = {
    ...record,
    baseline,
    work: uncheckedWork(snapshot ? { ...noWork(baseline, branch), leftInside } : record.work, innerTip),
    adopted: userCommits.map(({ branch: { name, commit } }) => ({ name, commit })),
    updates: [...record.updates, { afterSession: sessions.length, tip, base, onto: baseline.innerCommit }],
  };
  if (!snapshot) return next;
  const tracked = new Set(record.copies.length > 0 ? snapshot.files.map(({ path }) => toText(path)) : []);
  const copies = record.copies.filter((path) => !tracked.has(path));
  return { ...next, withheld: snapshot.withheld, copies, applications: [] };
}

function noteOn(record: SandboxRecord, updates: readonly RepositoryUpdate[]): string {
  const changed = updates.flatMap(({ one, changed }) => pathsInside(record, one.record, changed.map(toText)));
  return updateNote(
    changed,
    updates.flatMap(({ setupInputs }) => setupInputs),
  );
}
