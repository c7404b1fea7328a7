import { writeFile } from "node:fs/promises";
import { compare } from "../../runs/compare/compare.ts";
import { readDiff } from "../../runs/compare/diffs.ts";
import { renderPage } from "../../runs/compare/page.ts";
import { describeWinner, rankingRows } from "../../runs/compare/ranking.ts";
import { redact } from "../../runs/redact.ts";
import { publishComparison, requireWritable } from "../../runs/report/publish.ts";
import { type Report, reportOfFailure } from "../../runs/report/report.ts";
import { describeDoubts } from "../../runs/report/wording.ts";
import type { Outcome } from "../../runs/run.ts";
import { createSandbox } from "../../sandbox/create.ts";
import { ExitCode, UsageError } from "../../support/errors.ts";
import { catchInterruption } from "../../support/interruption.ts";
import { formatTable } from "../../support/text.ts";
import { type Arguments, command } from "../command.ts";
import { CREATE_FLAGS, readCreateFlags } from "../flags/create.ts";
import { NETWORK_FLAGS, readNetworkFlags } from "../flags/network.ts";
import { MOST_CANDIDATES, RUN_FLAGS, readCandidates, readRunFlags } from "../flags/run.ts";
import { readTaskFlags, TASK_FLAGS } from "../flags/task.ts";
import { parseCount } from "../flags/values.ts";
import { log, print, printJson } from "../output/log.ts";
import { warnOfExceptions } from "../output/summary.ts";

const DEFAULT_JOBS = 4;

const FLAGS = {
  ...TASK_FLAGS,
  prompt: { ...TASK_FLAGS.prompt, description: "The task; alone or as - it reads stdin" },
  with: { type: "string", valueHint: "A,B,C", description: "The profiles or models to compare" },
  jobs: { type: "string", default: `${DEFAULT_JOBS}`, valueHint: "N", description: "How many work at a time" },
  ...RUN_FLAGS,
  "max-cost": { ...RUN_FLAGS["max-cost"], description: "What each candidate may spend before it is stopped" },
  timeout: { ...RUN_FLAGS.timeout, description: "Stop each candidate after this long, such as 10m, and keep its work" },
  json: { type: "boolean", description: "Print the reports as a JSON array, the best first" },
  html: { type: "string", valueHint: "FILE", description: "Write a page with the answers and diffs side by side" },
  ...NETWORK_FLAGS,
  ...CREATE_FLAGS,
} as const;

export default command({
  description: "Give one task to several models, and rank their work",
  examples: [
    'patchlab compare -p "Fix the parser" --with ollama/qwen3,cheap,premium --verify "npm test"',
    "patchlab compare -p --with cheap,premium --max-cost 2 --html comparison.html < task.md",
  ],
  args: FLAGS,
  async run(args) {
    if (args.report !== undefined) await requireWritable("--report", args.report);
    let ranked: Report[] = [];
    try {
      if (args.html !== undefined) await requireWritable("--html", args.html);
      const { prompt, outcomes, wasInterrupted } = await runComparison(args);
      ranked = outcomes.map(({ report }) => report);
      warnOfEach(outcomes);
      if (args.json) printJson(ranked);
      else print(`${formatTable(rankingRows(ranked))}\n\n${describeWinner(ranked)}`);
      if (args.html !== undefined) await writePage(args.html, prompt, outcomes);
      return wasInterrupted ? ExitCode.interrupted : ranked[0]?.exitCode;
    } catch (error) {
      if (ranked.length === 0) ranked = [reportOfFailure(error)];
      throw error;
    } finally {
      if (args.report !== undefined) await publishComparison(args.report, ranked);
    }
  },
});

async function runComparison(
  args: Arguments<typeof FLAGS>,
): Promise<{ prompt: string; outcomes: Outcome[]; wasInterrupted: boolean }> {
  if (args.with === undefined) throw new UsageError("compare needs candidates", "Name them with --with a,b,c");
  const candidates = await readCandidates("--with", args.with, args.passthrough);
  const jobs = parseCount("--jobs", args.jobs, MOST_CANDIDATES);
  const [rules, network, contents] = [readRunFlags(args), readNetworkFlags(args), readCreateFlags(args)];
  const { prompt, ...files } = await readTaskFlags(args);
  if (prompt === undefined) throw new UsageError("compare needs a task", "Give it with -p");

  using interruption = catchInterruption();
  const { signal } = interruption;
  const launch = { mode: "prompt", passthrough: args.passthrough } as const;
  const plan = { prompt, ...files, candidates, rules, network, launch, signal };
  const outcomes = await compare(plan, jobs, (request, sameBaselineAs) =>
    createSandbox({ ...request, ...contents, sameBaselineAs, forceRebuild: contents.forceRebuild && !sameBaselineAs }),
  );
  return { prompt, outcomes, wasInterrupted: signal.aborted };
}

function warnOfEach(outcomes: readonly Outcome[]): void {
  for (const { report, sandbox } of outcomes) {
    const notes = [
      report.status === "failed" || report.status === "timed out" ? report.error : null,
      describeDoubts(report),
    ];
    for (const note of notes.filter(Boolean)) log.warn(`${report.candidate}: ${note}`);
    if (sandbox) for (const member of sandbox.members) warnOfExceptions(sandbox.id, member);
  }
  log.info("");
}

async function writePage(path: string, prompt: string, outcomes: readonly Outcome[]): Promise<void> {
  const entries = await Promise.all(
    outcomes.map(async ({ report, sandbox }) => ({ report, diff: await readDiff(sandbox) })),
  );
  const task = outcomes.reduce((text, { sandbox }) => (sandbox ? redact(sandbox, text) : text), prompt);
  await writeFile(path, renderPage(task, entries));
}
