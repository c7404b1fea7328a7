// Brings OpenCode's global folder in line with the profiles.

import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { redirectCommandFiles } from "../opencode/agent-references.ts";
import type { EditOptions } from "../opencode/config-file.ts";
import { lockConfig, readConfigForEditing, saveConfigChange } from "../opencode/config-file.ts";
import type { PlannedFile } from "../opencode/owned-files.ts";
import { applyPlan, type Backup, type FilePlan, planInstall } from "../opencode/owned-files.ts";
import { ownedPlugin } from "../plugins/installer.ts";
import { unlessMissing } from "../support/files.ts";
import { nearest } from "../support/nearest.ts";
import { homeFolder } from "../support/paths.ts";
import { nameList } from "../support/text.ts";
import type { Assignments } from "./assignments.ts";
import type { PromptFolder } from "./generate.ts";
import type { SyncOutcome } from "./outcome.ts";
import { type ConfigPlan, planProfileRemoval, planProfiles, type Strategy } from "./plan.ts";
import { globalConfig, profileNames } from "./profiles.ts";
import { withUndo } from "./undo.ts";
import { workflowFiles } from "./workflow.ts";

export interface SyncRequest extends EditOptions {
  readonly assignments: Assignments;
  /** The profiles that only `--profile-phase` names. One that does not exist may be a slip of the hand. */
  readonly expectedProfiles?: readonly string[];
  /** Left out, it is detected. */
  readonly strategy?: Strategy;
  /** Replaces edited prompts and commands, after a backup. */
  readonly force?: boolean;
}

export async function sync(request: SyncRequest): Promise<SyncOutcome & { readonly strategy: Strategy }> {
  const { assignments, force, dryRun = false } = request;
  const location = globalConfig();
  const { folder } = location;
  using _held = await lockConfig(request);
  const strategy = request.strategy ?? (await detectStrategy(folder));
  const files = await readConfigForEditing(location);
  const config = planProfiles(files, { assignments, strategy, promptFolder: promptFolder(folder) });
  const owned = [workflowFiles(folder), ownedPlugin("model-variants", folder)];
  const installs = await Promise.all(owned.map((set) => planInstall(set, { force })));
  const outcome = await carryOut(folder, installs, config, dryRun);
  const surprises = newProfileWarnings(request.expectedProfiles ?? [], profileNames(files));
  return { ...outcome, warnings: [...surprises, ...outcome.warnings], strategy };
}

export async function deleteProfile(name: string, options: EditOptions): Promise<SyncOutcome> {
  const { dryRun = false } = options;
  const location = globalConfig();
  using _held = await lockConfig(options);
  return carryOut(location.folder, [], planProfileRemoval(await readConfigForEditing(location), name), dryRun);
}

/** The config is written last, because OpenCode 1 does not start while it names a prompt file that is missing. */
async function carryOut(
  folder: string,
  installs: FilePlan[],
  config: ConfigPlan,
  dryRun: boolean,
): Promise<SyncOutcome> {
  const installed = installs.flatMap((plan) => plan.changes);
  const commands = config.redirection ? await redirectCommandFiles(folder, config.redirection) : [];
  const edits = [...commands.filter(({ path }) => !installed.some((file) => file.path === path)), ...config.changes];
  const changes = [...installed, ...edits];
  const backups: Backup[] = [];
  const write = async (): Promise<void> => {
    for (const plan of installs) backups.push(...(await applyPlan(plan)));
    for (const edit of edits) await saveConfigChange(edit);
  };
  if (!dryRun) await withUndo(folder, changes, write);
  const foreign = installs.flatMap((plan) => plan.files).filter((file) => file.action === "keep");
  const { redirected = [], kept = [] } = Object.groupBy(foreign, (file) =>
    edits.some(({ path }) => path === file.path) ? "redirected" : "kept",
  );
  const warnings = [...config.warnings, ...(redirected.length > 0 ? [redirectionWarning(redirected)] : [])];
  return { folder, changes, kept: kept.map((file) => file.name), backups, warnings };
}

function newProfileWarnings(expected: readonly string[], existing: readonly string[]): string[] {
  return expected
    .filter((name) => !existing.includes(name))
    .map((name) => {
      const meant = nearest(name, existing);
      const fact = `${name} is a new profile, with models only where --profile-phase gives them`;
      return meant ? `${fact}. If you meant ${meant}, patchlab sync --undo takes a sync back` : fact;
    });
}

function redirectionWarning(files: readonly PlannedFile[]): string {
  const names = nameList(files.map(({ name }) => name));
  return `Only the agent's name changes in ${names}; --force takes patchlab's versions, after a backup`;
}

async function detectStrategy(folder: string): Promise<Strategy> {
  const entries = (await unlessMissing(readdir(join(folder, "profiles"), { withFileTypes: true }))) ?? [];
  const hasProfileFiles = entries.some((entry) => !entry.isDirectory() && /\.json$/i.test(entry.name));
  return hasProfileFiles ? "external-single-active" : "generated-multi";
}

function promptFolder(folder: string): PromptFolder {
  const isUsual = folder === join(homeFolder(), ".config/opencode");
  return { absolute: folder, portable: isUsual ? "~/.config/opencode" : "." };
}
