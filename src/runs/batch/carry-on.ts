// Decides, from the journal and the sandboxes, which tasks are done, which go on, and which are new.

import type { App } from "../../sandbox/app.ts";
import { listSandboxes } from "../../sandbox/find.ts";
import { overviewOf } from "../../sandbox/overview.ts";
import { nameTaken } from "../../sandbox/state/names.ts";
import { type Sandbox, sessionRunning } from "../../sandbox/state/sandbox.ts";
import { contentHash } from "../../support/hash.ts";
import { readJson } from "../../support/json.ts";
import type { Spending } from "../budget.ts";
import { UNKNOWN_SPENDING } from "../budget.ts";
import { StoredReport } from "../report/last-run.ts";
import type { Report } from "../report/report.ts";
import type { RunRequest } from "../request.ts";
import type { RunContext, RunOutcome } from "../run.ts";
import { runTask } from "../run.ts";
import type { Journal } from "./journal.ts";
import type { BatchTask } from "./task.ts";

/** As the user wrote it. */
export interface NamedTask {
  readonly name: string;
  readonly tool?: string;
  /** For the sandbox, besides those of `--env`. */
  readonly variables: Readonly<Record<string, string>>;
  readonly request: RunRequest;
}

export interface Standing {
  readonly task: NamedTask;
  /** Left by an earlier batch. */
  readonly sandbox?: Sandbox;
  /** Set when it has passed. */
  readonly report?: Report;
  readonly spent: Spending;
}

/** With `forgetsGone`, a task whose sandbox has been destroyed is new again. */
export async function findStandings(
  app: App,
  journal: Journal,
  { tasks, gitFolder, forgetsGone }: { tasks: readonly NamedTask[]; gitFolder: string; forgetsGone: boolean },
): Promise<Standing[]> {
  const own = (await listSandboxes(app)).filter(({ record }) => record.repositories[0]?.gitFolder === gitFolder);
  const byName = new Map(own.map((sandbox) => [sandbox.record.name, sandbox]));
  const standings: Standing[] = [];
  for (const task of tasks) {
    const [sandbox, entry] = [byName.get(task.name), await journal.readTask(task.name)];
    const isSame = entry?.taskKey === keyOf(task);
    if (!sandbox) {
      const report = isSame && !forgetsGone ? entry.report : undefined;
      standings.push({ task, report: ifPassed(report), spent: report ?? UNKNOWN_SPENDING });
      continue;
    }
    if (!entry || (entry.id ?? sandbox.id) !== sandbox.id) throw nameTaken(task.name);
    if (sandbox.hasWorker()) throw sessionRunning(sandbox);
    // A batch may be killed between a task's end and the journal's entry.
    const hasEnded = sandbox.record.sessions.slice(entry.earlierSessions).at(-1)?.outcome !== undefined;
    const report =
      entry.report ?? (hasEnded ? await readJson(StoredReport, sandbox.store.path("report.json")) : undefined);
    standings.push({ task, sandbox, report: ifPassed(isSame ? report : undefined), spent: await overviewOf(sandbox) });
  }
  return standings;
}

/** Runs a task, with an entry in the journal from before its sandbox is made. */
export async function runJournalled(
  journal: Journal,
  { task, sandbox }: Standing,
  context: RunContext,
  { target, request }: BatchTask,
): Promise<RunOutcome> {
  const entry = {
    taskKey: keyOf(task),
    id: sandbox?.id ?? null,
    earlierSessions: sandbox?.record.sessions.length ?? 0,
  };
  await journal.writeTask(task.name, entry);
  const onEnd = (report: Report): Promise<void> =>
    journal.writeTask(task.name, { ...entry, id: report.id ?? entry.id, report });
  return runTask({ ...context, onEnd }, target, request);
}

function keyOf({ request, variables }: NamedTask): string {
  return contentHash([request.prompt, request.rules.check, variables]);
}

function ifPassed(report: Report | undefined): Report | undefined {
  return report?.exitCode === 0 ? report : undefined;
}
