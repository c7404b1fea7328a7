import { existsSync } from "node:fs";
import { configurationPath, readConfiguration, readRepositoryConfiguration } from "../config/configuration.ts";
import { repositoryTop } from "../handoff/workspace.ts";
import type { App } from "../sandbox/app.ts";
import { chooseEngine } from "../sandbox/engine.ts";
import type { Diagnosis } from "../support/diagnosis.ts";
import { type Check, ok, runCheck } from "../support/diagnosis.ts";
import type { ToolRegistry } from "../tools/registry.ts";
import { requireMergingGit } from "../workspace/git-version.ts";
import { type TrialOptions, trySandbox } from "./trial.ts";

/** Yields each check as it ends: the last ones may have to wait for an image. */
export async function* examine(app: App, options: TrialOptions): AsyncIterable<Check> {
  const [tool] = app.tools.builtIns;
  const doctor = await tool.loadDoctor?.(app);
  const hostChecks = {
    git: async () => ok(`git ${await requireMergingGit()}`),
    engine: async () => ok(await (await chooseEngine(app, options.engine)).describe()),
    settings: () => checkSettings(app.tools),
    ...doctor?.hostChecks,
  };
  const checks = await Promise.all(Object.entries(hostChecks).map(([name, check]) => runCheck(name, check)));
  yield* checks;
  if (checks.every(({ status }) => status !== "failed")) yield* trySandbox(app, { tool, doctor }, options);
  else yield { name: "sandbox", status: "skipped", detail: "Not tried until the checks above pass", fixes: [] };

  try {
    const { tool_configuration: settings } = await readConfiguration(app.tools);
    yield* (await doctor?.findModelProblems(settings[tool.name])) ?? [];
  } catch {
    // A file that cannot be read has been reported above.
  }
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
