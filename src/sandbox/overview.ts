// What a sandbox is doing and has done, from its state folder alone: no engine is asked.

import { type ChangeSize, measureChange } from "../workspace/patch.ts";
import type { Progress } from "./session/progress.ts";
import { readProgress } from "./session/progress.ts";
import { isApplied } from "./state/applied.ts";
import { hasWork, latestOutcome, workRange } from "./state/record.ts";
import type { Sandbox } from "./state/sandbox.ts";
import { RUN_STATUSES, type SessionSummary } from "./state/session-record.ts";

export const SANDBOX_STATES = ["working", "waiting", ...RUN_STATUSES, "conflict", "applied", "new"] as const;
export type SandboxState = (typeof SANDBOX_STATES)[number];

export interface Overview {
  readonly name: string | null;
  readonly state: SandboxState;
  /** The first line of its first prompt, or the title of its conversation. */
  readonly task: string | null;
  /** As last collected. */
  readonly change: ChangeSize;
  /** Of all its sessions. Null when it is not known. */
  readonly tokens: number | null;
  readonly cost: number | null;
}

export async function overviewOf(sandbox: Sandbox): Promise<Overview> {
  const { record } = sandbox;
  const progress = record.sessions.at(-1)?.status === "running" ? await readProgress(sandbox) : undefined;
  const summaries: SessionSummary[] = [...record.sessions, ...(progress ? [progress] : [])];
  const counted = summaries.filter(({ tokens }) => tokens !== undefined);
  const sum = (key: "tokens" | "cost"): number => counted.reduce((sofar, one) => sofar + (one[key] ?? 0), 0);
  const isPriced = counted.length > 0 && counted.every(({ cost }) => typeof cost === "number");
  return {
    name: record.name ?? null,
    state: stateOf(sandbox, progress),
    task: record.sessions.find(({ task }) => task)?.task ?? summaries.findLast(({ title }) => title)?.title ?? null,
    change: await sizeOfChange(sandbox),
    tokens: counted.length > 0 ? sum("tokens") : null,
    cost: isPriced ? Number(sum("cost").toFixed(10)) : null,
  };
}

function stateOf(sandbox: Sandbox, progress: Progress | undefined): SandboxState {
  const session = sandbox.record.sessions.at(-1);
  // A run has no outcome between its sessions.
  if (session && !session.outcome && sandbox.hasWorker()) return progress?.isWaiting ? "waiting" : "working";
  if (session?.status !== "running") {
    if (sandbox.record.repositories.some(({ work }) => work.conflicts?.length)) return "conflict";
    if (isApplied(sandbox.record)) return "applied";
  }
  return latestOutcome(sandbox.record)?.status ?? "new";
}

async function sizeOfChange({ repositories }: Sandbox): Promise<ChangeSize> {
  const sizes = await Promise.all(
    repositories
      .filter(({ record }) => hasWork(record))
      .map(
        ({ record, repository }) =>
          record.work.size ?? measureChange(repository.git, ...workRange(record)).catch(() => undefined),
      ),
  );
  const sum = (key: keyof ChangeSize): number => sizes.reduce((sofar, size) => sofar + (size?.[key] ?? 0), 0);
  return { files: sum("files"), insertions: sum("insertions"), deletions: sum("deletions") };
}
