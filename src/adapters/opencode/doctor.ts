import { repositoryTop } from "../../handoff/workspace.ts";
import type { ConfigLocation } from "../../opencode/config-file.ts";
import { readConfigFiles } from "../../opencode/config-file.ts";
import { overallStatus, planInstall } from "../../opencode/owned-files.ts";
import { openCodeFolders } from "../../opencode/paths.ts";
import { PLUGIN_NAMES } from "../../plugins/catalogue.ts";
import { ownedPlugin } from "../../plugins/installer.ts";
import { npmRivalWarnings } from "../../plugins/npm-rival.ts";
import type { Diagnosis } from "../../support/diagnosis.ts";
import { type Check, ok, warning } from "../../support/diagnosis.ts";
import type { Events, Interaction } from "../../support/events.ts";
import type { ToolDoctor } from "../../tools/registry.ts";
import { dialectOf } from "./dialects/versions.ts";
import { DEFAULT_VERSION, findHostOpenCode } from "./install.ts";
import { NO_MODEL } from "./models/advice.ts";
import { findLoopbackModels } from "./models/list-local.ts";
import { adviceIfNoModel } from "./models/no-model.ts";
import { findSmallContext } from "./models/ollama-context.ts";
import type { OpenCodeSettings } from "./settings.ts";

export function openCodeDoctor({ events }: Interaction): ToolDoctor<OpenCodeSettings> {
  return {
    hostChecks: { opencode: () => checkProgram(events), config: checkConfig, plugins: checkPlugins },
    listLocalModels: (version) => findLoopbackModels(dialectOf(version)),
    findModelProblems: (settings) => findModelProblems(settings, events),
  };
}

async function checkProgram(events: Events): Promise<Diagnosis> {
  const host = await findHostOpenCode(events);
  if (host) return ok(`OpenCode ${host.version}`);
  return warning(
    `No working opencode on PATH, so sandboxes get OpenCode ${DEFAULT_VERSION}`,
    "To log in to a provider, install it: npm install -g opencode-ai",
  );
}

async function checkConfig(): Promise<Diagnosis> {
  const files = (await Promise.all(configLocations().map(readConfigFiles))).flat();
  return ok(files.map(({ path }) => path).join(", ") || "None");
}

async function checkPlugins(): Promise<Diagnosis> {
  const plugins = await Promise.all(
    PLUGIN_NAMES.map(async (name) => {
      const status = overallStatus(await planInstall(ownedPlugin(name, openCodeFolders().config)));
      return { name, status };
    }),
  );
  const summary = plugins.map(({ name, status }) => `${name} ${status === "missing" ? "not installed" : status}`);
  const fixes = plugins.flatMap(({ name, status }) => {
    if (status === "outdated") return [`Update it: patchlab plugin install ${name}`];
    return status === "edited" ? [`Restore it: patchlab plugin install ${name} --force`] : [];
  });
  if (plugins.some(({ name, status }) => name === "handoff" && status !== "missing"))
    fixes.push(...(await Promise.all(configLocations().map(npmRivalWarnings))).flat());
  return fixes.length > 0 ? warning(summary.join(", "), ...fixes) : ok(summary.join(", "));
}

function configLocations(): ConfigLocation[] {
  return [
    { scope: "global", folder: openCodeFolders().config },
    { scope: "project", folder: repositoryTop(process.cwd()) ?? process.cwd() },
  ];
}

async function findModelProblems(settings: OpenCodeSettings, events: Events): Promise<Check[]> {
  const version = (await findHostOpenCode(events))?.version ?? DEFAULT_VERSION;
  const context = { settings, dialect: dialectOf(version), events };
  const launch = { mode: "none", passthrough: [] } as const;
  const folders = [repositoryTop(process.cwd()) ?? process.cwd(), process.cwd()];
  const advice = await adviceIfNoModel({ launch, folders }, context);
  if (advice) return [{ name: "model", ...warning(NO_MODEL, ...advice) }];

  const models = await findLoopbackModels(context.dialect);
  const found = await Promise.all(models.map(({ url, id }) => findSmallContext(url, id)));
  return found.flatMap((small) => (small ? [{ name: "context", ...warning(small.problem, small.fix) }] : []));
}
