import type { NamedTask } from "../../runs/batch/carry-on.ts";
import type { BatchRequest } from "../../runs/batch/named-batch.ts";
import { ITEM_VARIABLE } from "../../runs/batch/plan.ts";
import type { Candidate } from "../../runs/request.ts";
import type { App } from "../../sandbox/app.ts";
import { PatchlabError, UsageError } from "../../support/errors.ts";
import type { Arguments } from "../command.ts";
import { inGroup } from "../command.ts";
import { CREATE_FLAGS, readCreateFlags } from "../flags/create.ts";
import { readNetworkFlags } from "../flags/network.ts";
import { readRunFlags } from "../flags/run.ts";
import { readCandidateFlags, SESSION_FLAGS } from "../flags/session.ts";
import { readTaskFlags } from "../flags/task.ts";
import { parseCount, parseDollars, parseTokens } from "../flags/values.ts";
import type { TaskSettings, WrittenTask } from "./task-files.ts";
import { readTaskFiles, readTaskList } from "./task-files.ts";

const DEFAULT_JOBS = 4;
const MOST_JOBS = 1000;

const { folder: _folder, ...SANDBOX_FLAGS } = CREATE_FLAGS;
const { interactive: _interactive, ...PROMPT_FLAGS } = SESSION_FLAGS;

export const BATCH_FLAGS = {
  file: { type: "positional", multiple: true, description: "Each is one task's prompt, and names its sandbox" },
  ...inGroup("Batch", {
    each: { type: "string", valueHint: "LIST", description: "Make a task of each line of this file, with -p" },
    jobs: { type: "string", default: `${DEFAULT_JOBS}`, valueHint: "N", description: "How many work at a time" },
    "max-total-cost": { type: "string", valueHint: "USD", description: "What all tasks together may spend" },
    "max-total-tokens": { type: "string", valueHint: "N", description: "The same in tokens, such as 20M" },
    again: { type: "boolean", description: "Also run tasks that have passed, if their sandbox is gone" },
    json: { type: "boolean", description: "Print the reports as a JSON array" },
    html: { type: "string", valueHint: "FILE", description: "Write a page with the answers and diffs" },
  }),
  ...PROMPT_FLAGS,
  prompt: { ...PROMPT_FLAGS.prompt, description: "With --each, the task, in which {} stands for the line" },
  detach: { ...PROMPT_FLAGS.detach, description: "Return once all is checked, while the batch goes on" },
  timeout: { ...PROMPT_FLAGS.timeout, description: "Stop each task after this long, such as 10m, and keep its work" },
  report: { ...PROMPT_FLAGS.report, description: "Keep the reports there as a JSON array, as tasks end" },
  ...SANDBOX_FLAGS,
} as const;

type BatchArguments = Arguments<typeof BATCH_FLAGS>;

export async function readBatchFlags(args: BatchArguments, app: App): Promise<BatchRequest> {
  const written = await readTasks(args);
  if (args.attempts !== undefined && !written.some(({ settings }) => settings.verify)) readRunFlags(args);
  const { prompt: template, ...files } = await readTaskFlags(args);
  if (template !== undefined && !template.includes("{}") && !template.includes(ITEM_VARIABLE))
    throw new UsageError("The prompt has no {}, so every task would be the same");

  const network = readNetworkFlags(args);
  const launch = { mode: "prompt", passthrough: args.passthrough } as const;
  const candidateLists = new Map<string, Promise<Candidate[]>>();
  const tasks: NamedTask[] = [];
  for (const { name, origin, settings, text } of written) {
    const own = withSettings(args, settings);
    const key = JSON.stringify([settings.model, settings.escalate]);
    const candidates = await candidateLists
      .getOrInsertComputed(key, () => readCandidateFlags(own, app.tools))
      .catch((error) => {
        throw settings.escalate && error instanceof PatchlabError
          ? new UsageError(`${origin}: ${error.message}`, ...error.hints)
          : error;
      });
    const request = { ...files, prompt: template ?? text, launch, network, candidates, rules: readRunFlags(own) };
    tasks.push({ name, request, tool: settings.tool, item: template === undefined ? undefined : text });
  }

  const [cost, tokens] = [args["max-total-cost"], args["max-total-tokens"]];
  return {
    tasks,
    options: readCreateFlags({ ...args, folder: undefined }),
    jobs: parseCount("--jobs", args.jobs, MOST_JOBS),
    totalCaps: {
      cost: cost === undefined ? undefined : parseDollars("--max-total-cost", cost),
      tokens: tokens === undefined ? undefined : parseTokens("--max-total-tokens", tokens),
    },
    forgetsGone: args.again,
  };
}

function readTasks({ file, each, prompt }: BatchArguments): Promise<WrittenTask[]> {
  if (each !== undefined && file.length > 0) throw new UsageError("--each cannot be combined with task files");
  if ((each === undefined) !== (prompt === undefined))
    throw new UsageError("--each and -p go together", "Write: patchlab batch --each LIST -p 'Migrate {}'");
  if (each !== undefined) return readTaskList(each);
  if (file.length > 0) return readTaskFiles(file);
  throw new UsageError("batch needs tasks", "Name their files, or a list with --each");
}

/** A file's choice of models replaces the whole of the command's. */
function withSettings(args: BatchArguments, { verify = args.verify, model, escalate }: TaskSettings): BatchArguments {
  const models = model || escalate ? { model, escalate, profile: undefined } : {};
  return { ...args, ...models, verify, attempts: verify === undefined ? undefined : args.attempts };
}
