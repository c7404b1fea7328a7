import { join } from "node:path";
import { repositoryTop } from "../../handoff/workspace.ts";
import type { ConfigLocation } from "../../opencode/config-file.ts";
import {
  applyPlan,
  type FilePlan,
  type FileStatus,
  overallStatus,
  type PlannedFile,
  planInstall,
  planUninstall,
} from "../../opencode/owned-files.ts";
import { openCodeFolders } from "../../opencode/paths.ts";
import { PLUGIN_NAMES, pluginFile } from "../../plugins/catalogue.ts";
import { ownedPlugin } from "../../plugins/installer.ts";
import { npmRivalWarnings } from "../../plugins/npm-rival.ts";
import { ExitCode } from "../../support/errors.ts";
import { formatTable } from "../../support/text.ts";
import { command } from "../command.ts";
import { log, print, printJson } from "../output/log.ts";

type Scope = ConfigLocation["scope"];

interface StatusRow {
  readonly name: string;
  readonly scope: Scope;
  readonly status: FileStatus;
  readonly path: string;
}

const SELECTION = {
  name: { type: "positional", description: `One of ${PLUGIN_NAMES.join(", ")}; all of them when left out` },
  project: { type: "boolean", description: "Use this project's .opencode folder instead of the global one" },
} as const;

const CHANGE = {
  ...SELECTION,
  force: { type: "boolean", description: "Also act on a file that you edited, after backing it up" },
  "dry-run": { type: "boolean", description: "Say what would change, and change nothing" },
} as const;

const install = command({
  description: "Install or update plugins",
  examples: ["patchlab plugin install", "patchlab plugin install handoff --project --dry-run"],
  args: CHANGE,
  async run({ name, project, force, "dry-run": dryRun }) {
    const folder = folderOf(project ? "project" : "global");
    const plans = await Promise.all(named(name).map((each) => planInstall(ownedPlugin(each, folder), { force })));
    const exitCode = await carryOut(plans, dryRun, "Up to date");
    if (!dryRun && plans.some(({ changes }) => changes.length > 0)) log.info("Restart OpenCode to load the change");
    if (named(name).includes("handoff")) await warnOfNpmRival();
    return exitCode;
  },
});

const uninstall = command({
  description: "Remove plugins",
  examples: ["patchlab plugin uninstall handoff", "patchlab plugin uninstall --project"],
  args: CHANGE,
  async run({ name, project, force, "dry-run": dryRun }) {
    const folder = folderOf(project ? "project" : "global");
    const plans = await Promise.all(named(name).map((each) => planUninstall(ownedPlugin(each, folder), { force })));
    for (const each of named(name).filter((_, index) => plans[index]?.files.length === 0)) {
      log.warn(`Kept ${join(folder, pluginFile(each).path)}, which patchlab did not write`);
    }
    return carryOut(plans, dryRun, "Not installed");
  },
});

const status = command({
  description: "Show whether plugins are missing, current, outdated or edited",
  examples: ["patchlab plugin status", "patchlab plugin status handoff --project --json"],
  args: { ...SELECTION, json: { type: "boolean", description: "Print JSON" } },
  async run({ name, project, json }) {
    const inProject = await statuses(named(name), "project");
    const rows = project
      ? inProject
      : [...(await statuses(named(name), "global")), ...inProject.filter(({ status }) => status !== "missing")];
    const cells = rows.map((row) => [row.name, row.scope, row.status, row.path]);
    if (json) printJson(rows);
    else print(formatTable([["NAME", "SCOPE", "STATUS", "PATH"], ...cells]));
    if (rows.some((row) => row.name === "handoff" && row.status !== "missing")) await warnOfNpmRival();
  },
});

export default command({
  description: "Manage the plugins that patchlab adds to OpenCode",
  examples: ["patchlab plugin install handoff", "patchlab plugin status"],
  args: {},
  subCommands: { install: async () => install, uninstall: async () => uninstall, status: async () => status },
});

function named(name: string | undefined): readonly string[] {
  return name === undefined ? PLUGIN_NAMES : [name];
}

function locationOf(scope: Scope): ConfigLocation {
  const here = process.cwd();
  return { scope, folder: scope === "global" ? openCodeFolders().config : (repositoryTop(here) ?? here) };
}

function folderOf(scope: Scope): string {
  return join(locationOf(scope).folder, scope === "global" ? "" : ".opencode");
}

function statuses(names: readonly string[], scope: Scope): Promise<StatusRow[]> {
  const folder = folderOf(scope);
  const rows = names.map(async (name) => {
    const status = overallStatus(await planInstall(ownedPlugin(name, folder)));
    return { name, scope, status, path: join(folder, pluginFile(name).path) };
  });
  return Promise.all(rows);
}

async function carryOut(plans: readonly FilePlan[], dryRun: boolean, whenUnchanged: string): Promise<number> {
  for (const plan of plans) {
    const backups = dryRun ? [] : await applyPlan(plan);
    for (const file of plan.files) report(file, dryRun, whenUnchanged);
    for (const { savedAs } of backups) print(`Your version is saved as ${savedAs}`);
  }
  return plans.some(({ files }) => files.some(({ action }) => action === "keep")) ? ExitCode.failed : ExitCode.done;
}

const VERBS = {
  create: { done: "Installed", planned: "Would install" },
  update: { done: "Updated", planned: "Would update" },
  remove: { done: "Removed", planned: "Would remove" },
} as const;

function report({ path, action }: PlannedFile, dryRun: boolean, whenUnchanged: string): void {
  if (action === "keep") log.error(`Kept ${path}, which was edited\n  Pass --force to back it up and go ahead`);
  else if (action === "none") print(`${whenUnchanged}: ${path}`);
  else print(`${VERBS[action][dryRun ? "planned" : "done"]} ${path}`);
}

async function warnOfNpmRival(): Promise<void> {
  for (const scope of ["global", "project"] as const) {
    for (const warning of await npmRivalWarnings(locationOf(scope))) log.warn(warning);
  }
}
