// Takes a sandbox's files back to before its latest round.
import { undoneRef, updateRefs } from "../../workspace/branches.ts";
import { uncheckedWork } from "../../workspace/collect.ts";
import { toText } from "../../workspace/paths.ts";
import type { Replayed } from "../../workspace/rounds/replay.ts";
import { Replayer } from "../../workspace/rounds/replay.ts";
import { Scratch } from "../../workspace/scratch.ts";
import { diffTrees } from "../../workspace/trees.ts";
import { originOf } from "../state/record.ts";
import type { Sandbox, SandboxRepository } from "../state/sandbox.ts";
import { betweenSessions, replaceWork } from "./between-sessions.ts";
import type { Round } from "./latest.ts";
import { latestRound } from "./latest.ts";
import { undoNote } from "./notes.ts";

export interface Undone {
  readonly round: Round;
  /** Those whose files have changed, with the paths. */
  readonly repositories: readonly { readonly root: string; readonly changed: readonly string[] }[];
  /** In each of them, it keeps what was removed. */
  readonly ref: string;
}

export function undoLatestRound(sandbox: Sandbox): Promise<Undone> {
  return betweenSessions(sandbox, async (locked) => {
    const { id } = locked;
    const round = latestRound(locked);
    const ref = undoneRef(id, round.sessions[0] ?? 0);
    const records = [...locked.record.repositories];
    const repositories: Undone["repositories"][number][] = [];
    for (const one of locked.repositories) {
      const { index, record, repository } = one;
      const { tip: innerTip, conflicts } = await startOf(round, one);
      if (innerTip === record.work.innerTip) continue;
      await updateRefs(repository.host, id, [`update ${ref} ${record.work.tip}`]);
      const hasMetConflicts = record.baseline.hasMetConflicts || conflicts.length > 0;
      records[index] = {
        ...record,
        baseline: { ...record.baseline, hasMetConflicts },
        work: uncheckedWork(record.work, innerTip),
      };
      const changes = await diffTrees(repository.git, record.work.innerTip, innerTip);
      repositories.push({ root: record.root, changed: changes.map(({ path }) => toText(path)) });
    }
    const note =
      repositories.length > 0
        ? undoNote(
            round.title,
            repositories.flatMap(({ changed }) => changed),
          )
        : undefined;
    await replaceWork(locked, records, { note, undone: [...(locked.record.undone ?? []), ...round.sessions] });
    return { round, repositories, ref };
  });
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
