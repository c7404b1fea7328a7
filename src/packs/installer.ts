import { existsSync } from "node:fs";
import { join } from "node:path";
import type { EditOptions } from "../opencode/config-file.ts";
import { lockConfig, saveConfigChange } from "../opencode/config-file.ts";
import {
  applyPlan,
  type Backup,
  type FileChange,
  type FilePlan,
  type FileStatus,
  type OwnedFiles,
  overallStatus,
  planInstall,
  planUninstall,
} from "../opencode/owned-files.ts";
import { recordPath } from "../opencode/owned-files-record.ts";
import type { Environment } from "../support/process.ts";
import { type Pack, renderPack } from "./catalogue.ts";
import { type ChosenAgent, findDefaultAgent, planSetDefault, planUnsetDefault } from "./default-agent.ts";
import { otherSpelling } from "./items.ts";
import { planRegistry } from "./registry.ts";
import { globalTarget, PROJECT_FOLDER, type Target } from "./target.ts";

export interface PackOptions extends EditOptions {
  /** Replaces or removes edited files too, after a backup. */
  readonly force?: boolean;
}

export interface PackOutcome {
  readonly changes: readonly FileChange[];
  /** The edited files that were left alone. */
  readonly kept: readonly string[];
  readonly backups: readonly Backup[];
  /** The default agent that was already set, where it matters to the outcome. */
  readonly chosenAgent: ChosenAgent | undefined;
  readonly changesDefault: boolean;
}

export async function installPack(pack: Pack, target: Target, options: PackOptions = {}): Promise<PackOutcome> {
  const { dryRun, env } = options;
  using _held = await lockConfig(options);
  const plan = await planInstall(ownedFiles(pack, target), options);
  const registry = await planRegistry(pack, pack.items, plan);
  const chosenAgent = await findDefaultAgent(target, env);
  // A project must not lean on a global setting that its other users lack.
  const isOnlyInherited = chosenAgent?.agent === pack.defaultAgent && chosenAgent.scope !== target.scope;
  const setting = chosenAgent && !isOnlyInherited ? [] : await planSetDefault(pack, target);

  let backups: Backup[] = [];
  if (!dryRun) {
    await saveEdits(registry, env);
    backups = await applyPlan(plan, env);
    // Last, because a default agent that does not exist stops OpenCode.
    await saveEdits(setting, env);
  }
  const changes = [...plan.changes, ...registry, ...setting];
  return { changes, kept: keptIn(plan), backups, chosenAgent, changesDefault: setting.length > 0 };
}

/** Resolves to `undefined` when the pack is not installed. */
export async function uninstallPack(
  pack: Pack,
  target: Target,
  options: PackOptions = {},
): Promise<PackOutcome | undefined> {
  const { dryRun, env } = options;
  using _held = await lockConfig(options);
  const plan = await planUninstall(ownedFiles(pack, target), options);
  const setting = await planUnsetDefault(pack, target);
  if (plan.changes.length + keptIn(plan).length + setting.length === 0) return undefined;
  const edits = [...setting, ...(await planRegistry(pack, [], plan))];
  const changesDefault = setting.length > 1;
  const staysAvailable = target.scope === "project" && (await packStatus(pack, globalTarget(env))) !== "missing";
  const chosenAgent = changesDefault || staysAvailable ? undefined : await findDefaultAgent(target, env);

  let backups: Backup[] = [];
  if (!dryRun) {
    await saveEdits(edits, env);
    const removals = edits.filter(({ after }) => after === undefined);
    backups = await applyPlan({ ...plan, changes: [...removals, ...plan.changes] }, env);
  }
  return { changes: [...plan.changes, ...edits], kept: keptIn(plan), backups, chosenAgent, changesDefault };
}

export async function packStatus(pack: Pack, target: Target): Promise<FileStatus> {
  const owned = ownedFiles(pack, target);
  // Files of the same names may be there without us.
  if (!existsSync(recordPath(owned.folder, owned.owner))) return "missing";
  return overallStatus(await planInstall(owned));
}

function ownedFiles(pack: Pack, { scope, folder }: Target): OwnedFiles {
  // A project's files get committed, so they must not name this machine's paths.
  const rendered = renderPack(pack, scope === "project" ? PROJECT_FOLDER : folder);
  // An agent in `agents/` must meet ours as a file to keep, or OpenCode would load two of one name.
  const placeOf = (path: string): string =>
    [path, otherSpelling(path)].find((spelling) => existsSync(join(folder, spelling))) ?? path;
  const files = Object.fromEntries(Object.entries(rendered).map(([path, text]) => [placeOf(path), text]));
  return { owner: `pack-${pack.name}`, folder, files };
}

async function saveEdits(changes: readonly FileChange[], env: Environment | undefined): Promise<void> {
  for (const { path, before, after } of changes) {
    if (after !== undefined) await saveConfigChange({ path, before, after }, env);
  }
}

function keptIn({ files }: FilePlan): string[] {
  return files.filter(({ action }) => action === "keep").map(({ path }) => path);
}
