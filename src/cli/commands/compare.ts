import type { CompareContext } from "../../runs/compare/compare.ts";
import { compare } from "../../runs/compare/compare.ts";
import { describeWinner } from "../../runs/compare/ranking.ts";
import { formatRanking } from "../../runs/compare/table.ts";
import { comparisonPage } from "../../runs/page/of-runs.ts";
import { writePage } from "../../runs/page/page.ts";
import { publishComparison, requireWritable, withReport } from "../../runs/report/publish.ts";
import type { RunOutcome } from "../../runs/run.ts";
import type { App } from "../../sandbox/app.ts";
import { ExitCode, UsageError } from "../../support/errors.ts";
import { catchInterruption } from "../../support/interruption.ts";
import type { Arguments } from "../command.ts";
import { appCommand, inGroup } from "../command.ts";
import { MOST_CANDIDATES, readCandidates } from "../flags/candidates.ts";
import { CREATE_FLAGS, readCreateFlags } from "../flags/create.ts";
import { NETWORK_FLAGS, readNetworkFlags } from "../flags/network.ts";
import { RUN_FLAGS, readRunFlags } from "../flags/run.ts";
import { readTaskFlags, TASK_FLAGS } from "../flags/task.ts";
import { parseCount } from "../flags/values.ts";
import { Board } from "../output/board.ts";
import { print, printJson } from "../output/log.ts";
import { warnOfEach } from "../output/outcomes.ts";

const DEFAULT_JOBS = 4;
const USUAL_WIDTH = 80;

const FLAGS = {
  ...TASK_FLAGS,
  prompt: { ...TASK_FLAGS.prompt, description: "The task; alone or as - it reads stdin" },
  ...inGroup("Comparison", {
    with: { type: "string", valueHint: "A,B,C", description: "The profiles, models or TOOL:MODEL to compare" },
    jobs: { type: "string", default: `${DEFAULT_JOBS}`, valueHint: "N", description: "How many work at a time" },
    json: { type: "boolean", description: "Print the reports as a JSON array, the best first" },
    html: { type: "string", valueHint: "FILE", description: "Write a page to review the answers and diffs on" },
  }),
  ...RUN_FLAGS,
  "max-cost": { ...RUN_FLAGS["max-cost"], description: "What each candidate may spend before it is stopped" },
  timeout: { ...RUN_FLAGS.timeout, description: "Stop each candidate after this long, such as 10m, and keep its work" },
  ...NETWORK_FLAGS,
  ...CREATE_FLAGS,
} as const;

export default appCommand({
  description: "Give one task to several models or agents, and rank their work",
  examples: [
    'patchlab compare -p "Fix the parser" --with claude:sonnet,codex:default,ollama/qwen3 --verify "npm test"',
    "patchlab compare -p --with cheap,premium --max-cost 2 --html comparison.html < task.md",
  ],
  args: FLAGS,
  run: (args, app) =>
    withReport(args.report, publishComparison, async (setReports) => {
      if (args.html !== undefined) await requireWritable("--html", args.html);
      const { prompt, outcomes, wasInterrupted } = await runComparison(app, args);
      const ranked = outcomes.map(({ report }) => report);
      setReports(ranked);
      warnOfEach(outcomes, ({ candidate }) => candidate);
      if (args.json) printJson(ranked);
      else print(`${formatRanking(ranked, process.stdout.columns || USUAL_WIDTH)}\n\n${describeWinner(ranked)}`);
      if (args.html !== undefined) await writePage(args.html, comparisonPage(prompt, outcomes));
      return wasInterrupted ? ExitCode.interrupted : ranked[0]?.exitCode;
    }),
});

async function runComparison(
  app: App,
  args: Arguments<typeof FLAGS>,
): Promise<{ prompt: string; outcomes: RunOutcome[]; wasInterrupted: boolean }> {
  if (args.with === undefined) throw new UsageError("compare needs candidates", "Name them with --with a,b,c");
  const candidates = await readCandidates("--with", args.with, args.passthrough, app.tools);
  const jobs = parseCount("--jobs", args.jobs, MOST_CANDIDATES);
  const [rules, network, options] = [readRunFlags(args), readNetworkFlags(args), readCreateFlags(args)];
  const { prompt, ...files } = await readTaskFlags(args);
  if (prompt === undefined) throw new UsageError("compare needs a task", "Give it with -p");

  using interruption = catchInterruption();
  using board = new Board(candidates.map(({ name }) => name ?? ""));
  const context: CompareContext = {
    app,
    jobs,
    interruption: interruption.signal,
    watch: (task) => board.watch(task),
  };
  const launch = { mode: "prompt", passthrough: args.passthrough } as const;
  const outcomes = await compare(context, options, { prompt, ...files, candidates, rules, network, launch });
  return { prompt, outcomes, wasInterrupted: interruption.signal.aborted };
}
