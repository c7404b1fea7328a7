import { existsSync } from "node:fs";
import { configurationPath, readConfiguration, readRepositoryConfiguration } from "../config/configuration.ts";
import { repositoryTop } from "../handoff/workspace.ts";
import type { App } from "../sandbox/app.ts";
import { chooseEngine } from "../sandbox/engine.ts";
import type { Diagnosis } from "../support/diagnosis.ts";
import { type Check, ok, runCheck } from "../support/diagnosis.ts";
import type { BuiltInTool, ToolRegistry, ToolSettings } from "../tools/registry.ts";
import { requireMergingGit } from "../workspace/git/version.ts";
import { type TrialOptions, trySandbox } from "./trial.ts";

/** Yields each check as it ends: the last ones may have to wait for an image. */
export async function* examine(app: App, options: TrialOptions): AsyncIterable<Check> {
  // A file that cannot be read is reported by its own check.
  const configuration = await readConfiguration(app.tools).catch(() => undefined);
  const agents = await otherAgents(app);
  const tool = agents.find(({ name }) => name === configuration?.default_tool) ?? app.tools.builtIns[0];
  const doctor = await tool.loadDoctor?.(app);
  const hostChecks = {
    git: async () => ok(`git ${await requireMergingGit()}`),
    engine: async () => ok(await (await chooseEngine(app, options.engine)).describe()),
    settings: () => checkSettings(app.tools),
    ...doctor?.hostChecks,
  };
  const checks = await Promise.all(Object.entries(hostChecks).map(([name, check]) => runCheck(name, check)));
  yield* checks;
  if (configuration) yield* await checkAgents(agents, tool, configuration.tool_configuration, app);
  if (checks.every(({ status }) => status !== "failed")) yield* trySandbox(app, { tool, doctor }, options);
  else yield { name: "sandbox", status: "skipped", detail: "Not tried until the checks above pass", fixes: [] };

  if (!configuration || !doctor) return;
  // A config that cannot be read has been reported above.
  yield* await doctor.findModelProblems(configuration.tool_configuration[tool.name]).catch(() => []);
}

/** Without those whose name a manifest of the user's has taken. */
async function otherAgents({ tools, events }: App): Promise<BuiltInTool[]> {
  const own = (await tools.list([], events)).filter(({ origin }) => origin !== "built-in");
  return tools.builtIns.filter(({ name, examine }) => examine && !own.some((entry) => entry.name === name));
}

/** Only the tool that sandboxes get by default can fail. */
async function checkAgents(
  agents: readonly BuiltInTool[],
  usual: BuiltInTool,
  settings: ToolSettings,
  app: App,
): Promise<Check[]> {
  const check = async (agent: BuiltInTool): Promise<Check[]> => {
    const unused = { status: "skipped", detail: "Not on this machine", fixes: [] } as const;
    const result = await runCheck(agent.name, async () => (await agent.examine?.(settings[agent.name], app)) ?? unused);
    if (agent === usual) return [result];
    if (result.status === "skipped") return [];
    return [result.status === "failed" ? { ...result, status: "warning" } : result];
  };
  return (await Promise.all(agents.map(check))).flat();
}

async function checkSettings(tools: ToolRegistry): Promise<Diagnosis> {
  const root = repositoryTop(process.cwd());
  const [, repository] = await Promise.all([
    readConfiguration(tools),
    root ? readRepositoryConfiguration(root, tools) : undefined,
  ]);
  const paths = new Set([configurationPath(), ...(repository ? [repository.path] : [])].filter(existsSync));
  return ok([...paths].join(", ") || "The defaults");
}
