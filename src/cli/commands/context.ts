import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { gatherGitState, gatherHistory } from "../../handoff/gather.ts";
import { type Handoff, renderHandoff } from "../../handoff/render.ts";
import { DEFAULT_LOG_LIMIT, DEFAULT_MAX_BYTES, LEAST_MAX_BYTES, readSettings } from "../../handoff/settings.ts";
import { latestConversation } from "../../handoff/turns.ts";
import { findWorkspace, type Workspace } from "../../handoff/workspace.ts";
import { ExitCode, PatchlabError, UsageError } from "../../support/errors.ts";
import { unlessMissing } from "../../support/files.ts";
import { command } from "../command.ts";
import { log, print, printJson } from "../output/log.ts";

const GIT_TIMEOUT_MS = 30_000;
const MODEL = { type: "string", default: "unknown", valueHint: "model" } as const;

export default command({
  description: "Print the handoff that the next model would get: git state and recent turns",
  examples: [
    "patchlab context",
    "patchlab context --cwd ~/code/shop --previous-model ollama/qwen3 --next-model openai/gpt-5",
    "patchlab context --log-limit 3 --json",
  ],
  args: {
    cwd: { type: "string", default: ".", valueHint: "folder", description: "A repository, or a folder of them" },
    "previous-model": { ...MODEL, alias: "previousModel", description: "The model that hands over" },
    "next-model": { ...MODEL, alias: "nextModel", description: "The model that takes over" },
    "log-limit": { type: "string", default: `${DEFAULT_LOG_LIMIT}`, valueHint: "n", description: "Commits to list" },
    "max-bytes": { type: "string", valueHint: "n", description: `Size of the text, ${DEFAULT_MAX_BYTES} by default` },
    json: { type: "boolean", description: "Print the data as JSON, with no limit on its size" },
  },
  async run(args) {
    const defaults = readSettings();
    const logLimit = wholeNumber("--log-limit", args["log-limit"], 0, 10_000);
    const maxBytes =
      args["max-bytes"] === undefined
        ? defaults.maxBytes
        : wholeNumber("--max-bytes", args["max-bytes"], LEAST_MAX_BYTES, 100_000_000);
    const settings = { ...defaults, logLimit };
    const deadline = AbortSignal.timeout(GIT_TIMEOUT_MS);
    const workspace = await requireWorkspace(resolve(args.cwd), deadline);
    const [state, history] = await Promise.all([
      gatherGitState(workspace, settings, deadline),
      gatherHistory(workspace, settings, deadline, latestConversation),
    ]);

    const handoff = { previousModel: args["previous-model"], nextModel: args["next-model"], ...state, ...history };
    if (args.json) printJson(toJson(workspace, handoff));
    else print(renderHandoff(handoff, maxBytes));

    if (history.turnLogError) log.warn(history.turnLogError);
    const unreadable = state.repoStates.filter(({ error }) => error);
    for (const { repo, error } of unreadable) log.error(`${repo.path}: ${error}`);
    return unreadable.length > 0 ? ExitCode.failed : ExitCode.done;
  },
});

function wholeNumber(flag: string, text: string, least: number, most: number): number {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new UsageError(`${flag} must be a whole number from ${least} to ${most}, but got "${text}"`);
}

async function requireWorkspace(folder: string, deadline: AbortSignal): Promise<Workspace> {
  if (!(await unlessMissing(stat(folder)))?.isDirectory()) throw new PatchlabError(`${folder} is not a folder`);
  const workspace = await findWorkspace(folder, deadline);
  if (workspace) return workspace;
  throw new PatchlabError(`${folder} is not in a git repository, and has none directly inside it`, {
    hints: ["Name a repository with --cwd"],
  });
}

/** The shape that `lc-opencode-context --json` has, so that its readers keep working. */
function toJson({ root }: Workspace, handoff: Handoff): object {
  return {
    kind: "local-code-opencode-model-handoff",
    generatedAt: new Date().toISOString(),
    workspaceRoot: root,
    repos: handoff.repoStates.map(({ repo }) => repo),
    ...handoff,
  };
}
