// The handoff for a candidate that starts a fresh conversation, where the plugin would see no change of model.

import { posix } from "node:path";
import { renderHandoff } from "../handoff/render.ts";
import type { RepositoryState } from "../handoff/repository-state.ts";
import { DEFAULT_LOG_LIMIT } from "../handoff/settings.ts";
import type { NumberedTurn } from "../handoff/turns.ts";
import { firstPrompt } from "../sandbox/log/read.ts";
import { redact } from "../sandbox/redact.ts";
import { workRange } from "../sandbox/state/record.ts";
import type { Sandbox, SandboxRepository } from "../sandbox/state/sandbox.ts";
import { diffStat } from "../workspace/patch.ts";
import { changedFiles } from "./report/changes.ts";
import { pathPrefix } from "./report/wording.ts";

export type WorkUnit = Pick<NumberedTurn, "model" | "request" | "diffStats">;

export async function handoffTo(nextModel: string, sandbox: Sandbox, units: readonly WorkUnit[]): Promise<string> {
  return renderHandoff({
    previousModel: units.at(-1)?.model ?? "unknown",
    nextModel,
    repoStates: await Promise.all(sandbox.repositories.map((one) => stateOf(sandbox, one))),
    turnLog: units.map((unit, index) => ({ ...unit, number: index + 1, messageID: "", agent: "", createdAt: "" })),
  });
}

/** For a new conversation on a sandbox's work, as last collected. */
export async function freshStartNote(sandbox: Sandbox, nextModel: string | undefined): Promise<string> {
  const model = sandbox.record.conversation?.model ?? "unknown";
  const baselines = sandbox.record.repositories.map(({ baseline }) => baseline.commit);
  const [task, diffStats] = await Promise.all([firstPrompt(sandbox), changesSince(baselines, sandbox)]);
  const handoff = await handoffTo(nextModel ?? model, sandbox, [{ model, request: task ?? "", diffStats }]);
  const origin = "This conversation is new, but the files hold the work of an earlier one.";
  return [task ? `${origin} Its first task was:\n<task>\n${task}\n</task>` : origin, handoff].join("\n\n");
}

export function tipsOf({ repositories }: Sandbox): string[] {
  return repositories.map(({ record }) => record.work.tip);
}

export async function changesSince(tips: readonly string[], { repositories }: Sandbox): Promise<WorkUnit["diffStats"]> {
  const changesOf = async (one: SandboxRepository, index: number): Promise<WorkUnit["diffStats"]> =>
    (await changedFiles(one, tips[index])).map(({ path, insertions, deletions }) => ({
      name: posix.basename(one.record.root),
      path: pathPrefix(one.record.root, repositories.length) + path,
      diffStat: insertions === null ? "binary" : `+${insertions} -${deletions}`,
    }));
  return (await Promise.all(repositories.map(changesOf))).flat();
}

async function stateOf(sandbox: Sandbox, one: SandboxRepository): Promise<RepositoryState> {
  const { git } = one.repository;
  const { baseline, work, root, containerPath } = one.record;
  // The agent knows its commits by the ids that they have in the container.
  const logFlags = [`--max-count=${DEFAULT_LOG_LIMIT}`, "--format=%h %s", "--no-show-signature"];
  const [files, stat, log] = await Promise.all([
    changedFiles(one),
    diffStat(git, ...workRange(one.record)),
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
