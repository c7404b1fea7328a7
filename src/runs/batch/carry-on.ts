// Decides, from the journal and the sandboxes, which tasks are done, which go on, and which are new.

import type { App } from "../../sandbox/app.ts";
import { listSandboxes } from "../../sandbox/find.ts";
import { overviewOf } from "../../sandbox/overview.ts";
import type { CreateOptions } from "../../sandbox/spec/resolve.ts";
import { nameTaken } from "../../sandbox/state/names.ts";
import { type Sandbox, sessionRunning } from "../../sandbox/state/sandbox.ts";
import { UsageError } from "../../support/errors.ts";
import { contentHash } from "../../support/hash.ts";
import { readJson } from "../../support/json.ts";
import { nameList } from "../../support/text.ts";
import type { Spending } from "../budget.ts";
import { UNKNOWN_SPENDING } from "../budget.ts";
import { StoredReport } from "../report/last-run.ts";
import type { Report } from "../report/report.ts";
import type { RunRequest } from "../request.ts";
import type { RunContext, RunOutcome } from "../run.ts";
import { runTask } from "../run.ts";
import type { Journal } from "./journal.ts";
import type { BatchTask } from "./task.ts";
import { targetOf } from "./task.ts";

/** As the user wrote it. */
export interface NamedTask {
  readonly name: string;
  readonly tool?: string;
  /** The line of a list, for which `{}` stands in the prompt. */
  readonly item?: string;
  readonly request: RunRequest;
}

export interface Standing {
  readonly task: NamedTask;
  /** Left by an earlier batch. */
  readonly sandbox?: Sandbox;
  /** Set when it has passed. */
  readonly report?: Report;
  readonly spent: Spending;
  readonly optionsKey: string;
}

interface Circumstances {
  readonly tasks: readonly NamedTask[];
  readonly gitFolder: string;
  readonly options: CreateOptions;
  /** A task whose sandbox has been destroyed is new again. */
  readonly forgetsGone: boolean;
}

export async function findStandings(
  app: App,
  journal: Journal,
  { tasks, gitFolder, options, forgetsGone }: Circumstances,
): Promise<Standing[]> {
  const own = (await listSandboxes(app)).filter(({ record }) => record.repositories[0]?.gitFolder === gitFolder);
  const byName = new Map(own.map((sandbox) => [sandbox.record.name, sandbox]));
  const { tool: _tool, trustFlags: _trust, usesCache: _cache, forceRebuild: _rebuild, ...lasting } = options;
  const optionsKey = contentHash(lasting);
  const standings: Standing[] = [];
  const outdated: string[] = [];
  for (const task of tasks) {
    const [sandbox, entry] = [byName.get(task.name), await journal.readTask(task.name)];
    const isSame = entry?.taskKey === keyOf(task);
    if (!sandbox) {
      const report = isSame && !forgetsGone ? entry.report : undefined;
      standings.push({ task, optionsKey, report: ifPassed(report), spent: report ?? UNKNOWN_SPENDING });
      continue;
    }
    // A task that has ended with no id had no sandbox.
    if (!entry || (entry.id ?? (entry.report ? undefined : sandbox.id)) !== sandbox.id) throw nameTaken(task.name);
    if (sandbox.hasWorker()) throw sessionRunning(sandbox);
    // A batch may be killed between a task's end and the journal's entry.
    const hasEnded = sandbox.record.sessions.slice(entry.earlierSessions).at(-1)?.outcome !== undefined;
    const report =
      entry.report ?? (hasEnded ? await readJson(StoredReport, sandbox.store.path("report.json")) : undefined);
    const passed = ifPassed(isSame ? report : undefined);
    if (!passed && entry.optionsKey !== optionsKey) outdated.push(task.name);
    standings.push({ task, optionsKey, sandbox, report: passed, spent: await overviewOf(sandbox) });
  }
  if (outdated.length === 0) return standings;
  throw new UsageError(
    `These sandboxes were made with other flags, which cannot change now: ${nameList(outdated)}`,
    `Give the same flags again, or start those tasks anew after: patchlab destroy ${outdated.join(" ")}`,
  );
}

/** Runs a task, with an entry in the journal from before its sandbox is made. */
export async function runJournalled(
  journal: Journal,
  { task, sandbox, optionsKey }: Standing,
  context: RunContext,
  planned: BatchTask,
): Promise<RunOutcome> {
  const entry = {
    taskKey: keyOf(task),
    optionsKey,
    id: sandbox?.id ?? null,
    earlierSessions: sandbox?.record.sessions.length ?? 0,
  };
  await journal.writeTask(task.name, entry);
  const onEnd = (report: Report): Promise<void> =>
    journal.writeTask(task.name, { ...entry, id: report.id ?? entry.id, report });
  return runTask({ ...context, onEnd }, targetOf(planned), planned.request);
}

function keyOf({ request, item }: NamedTask): string {
  return contentHash([request.prompt, request.rules.check, item]);
}

function ifPassed(report: Report | undefined): Report | undefined {
  return report?.exitCode === 0 ? report : undefined;
}
