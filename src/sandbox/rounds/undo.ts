// Takes a sandbox's files back to before its latest round.

import { undoneRef, updateRefs } from "../../workspace/branches.ts";
import { uncheckedWork } from "../../workspace/collect/collect.ts";
import { toText } from "../../workspace/git/paths.ts";
import { diffTrees } from "../../workspace/git/trees.ts";
import type { Replayed } from "../../workspace/rounds/replay.ts";
import { Replayer } from "../../workspace/rounds/replay.ts";
import { Scratch } from "../../workspace/scratch.ts";
import type { UndoRecord } from "../state/record.ts";
import { originOf } from "../state/record.ts";
import type { LockedSandbox, Sandbox, SandboxRepository } from "../state/sandbox.ts";
import { betweenSessions, replaceWork } from "./between-sessions.ts";
import type { Round } from "./latest.ts";
import { latestRound } from "./latest.ts";
import { undoNote } from "./notes.ts";

export function undoLatestRound(sandbox: Sandbox): Promise<UndoRecord> {
  return betweenSessions(sandbox, async (locked) => {
    const { unreportedUndo, sessions } = locked.record;
    const undo = unreportedUndo?.afterSession === sessions.length ? unreportedUndo : await undoRound(locked);
    await locked.update({ unreportedUndo: undefined });
    return undo;
  });
}

async function undoRound(sandbox: LockedSandbox): Promise<UndoRecord> {
  const {
    id,
    record: { sessions, undone = [] },
  } = sandbox;
  const round = latestRound(sandbox);
  const ref = undoneRef(id, round.sessions[0] ?? 0);
  const records = [...sandbox.record.repositories];
  const repositories: { root: string; changed: string[] }[] = [];
  for (const one of sandbox.repositories) {
    const { index, record, repository } = one;
    const { tip, conflicts } = await startOf(round, one);
    if (tip === record.work.innerTip) continue;
    await updateRefs(repository.host, id, [`update ${ref} ${record.work.tip}`]);
    const baseline = { ...record.baseline, hasMetConflicts: record.baseline.hasMetConflicts || conflicts.length > 0 };
    records[index] = { ...record, baseline, work: uncheckedWork(record.work, tip) };
    const changes = await diffTrees(repository.git, record.work.innerTip, tip);
    repositories.push({ root: record.root, changed: changes.map(({ path }) => toText(path)) });
  }

  const undo = { afterSession: sessions.length, title: round.title, repositories, ref };
  const changed = repositories.flatMap((one) => one.changed);
  await replaceWork(
    sandbox,
    { repositories: records, undone: [...undone, ...round.sessions], unreportedUndo: undo },
    changed.length > 0 ? undoNote(round.title, changed) : undefined,
  );
  return undo;
}

/** The work as the round found it, taken through each update since. */
async function startOf(round: Round, { index, record, repository }: SandboxRepository): Promise<Replayed> {
  const tip = round.starts[index]?.innerTip ?? record.baseline.innerCommit;
  const since = record.updates.filter(({ afterSession }) => round.sessions.some((number) => number <= afterSession));
  let start: Replayed = { tip, conflicts: [] };
  if (since.length === 0) return start;

  await using scratch = await Scratch.open(repository);
  const replayer = await Replayer.open(scratch, originOf(record));
  for (const update of since) {
    const next = await replayer.rebase(start.tip, update);
    start = { tip: next.tip, conflicts: [...start.conflicts, ...next.conflicts] };
  }
  await scratch.keep([start.tip], [record.baseline.innerCommit]);
  return start;
}
