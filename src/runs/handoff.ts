// The handoff for a candidate that starts a fresh conversation, where the plugin would see no change of model.
import { posix } from "node:path";
import { renderHandoff } from "../handoff/render.ts";
import type { RepositoryState } from "../handoff/repository-state.ts";
import { DEFAULT_LOG_LIMIT } from "../handoff/settings.ts";
import type { NumberedTurn } from "../handoff/turns.ts";
import type { Sandbox, SandboxRepository } from "../sandbox/state/sandbox.ts";
import { diffStat } from "../workspace/patch.ts";
import { redact } from "./redact.ts";
import { changedFiles } from "./report/changes.ts";
import { pathPrefix } from "./report/wording.ts";

export type WorkUnit = Pick<NumberedTurn, "model" | "request" | "diffStats">;

export async function handoffTo(nextModel: string, sandbox: Sandbox, units: readonly WorkUnit[]): Promise<string> {
  return renderHandoff({
    previousModel: units.at(-1)?.model ?? "unknown",
    nextModel,
    repoStates: await Promise.all(sandbox.members.map((member) => stateOf(sandbox, member))),
    turnLog: units.map((unit, index) => ({ ...unit, number: index + 1, messageID: "", agent: "", createdAt: "" })),
  });
}

export function tipsOf({ members }: Sandbox): string[] {
  return members.map(({ record }) => record.work.tip);
}

export async function changesSince(tips: readonly string[], { members }: Sandbox): Promise<WorkUnit["diffStats"]> {
  const changesOf = async (member: SandboxRepository, index: number): Promise<WorkUnit["diffStats"]> =>
    (await changedFiles(member, tips[index])).map(({ path, insertions, deletions }) => ({
      name: posix.basename(member.record.root),
      path: pathPrefix(member.record.root, members.length) + path,
      diffStat: insertions === null ? "binary" : `+${insertions} -${deletions}`,
    }));
  return (await Promise.all(members.map(changesOf))).flat();
}

async function stateOf(sandbox: Sandbox, member: SandboxRepository): Promise<RepositoryState> {
  const { git } = member.repository;
  const { baseline, work, root, containerPath } = member.record;
  // The agent knows its commits by the ids that they have in the container.
  const logFlags = [`--max-count=${DEFAULT_LOG_LIMIT}`, "--format=%h %s", "--no-show-signature"];
  const [files, stat, log] = await Promise.all([
    changedFiles(member),
    diffStat(git, baseline.commit, work.tip),
    git.text(["log", ...logFlags, `${baseline.innerCommit}..${work.innerTip}`, "--"]),
  ]);
  return {
    repo: { name: posix.basename(root), path: containerPath },
    baseline: baseline.innerCommit,
    status: files.map(({ change, path }) => `${change} ${JSON.stringify(path)}`).join("\n"),
    diffStat: stat,
    log: redact(sandbox, log),
  };
}
