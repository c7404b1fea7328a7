import { findPack, PACK_NAMES, type Pack } from "../../packs/catalogue.ts";
import { installPack, type PackOutcome, packStatus, uninstallPack } from "../../packs/installer.ts";
import type { Kind } from "../../packs/items.ts";
import { describeBackup, describeChange, shortPath } from "../../packs/report.ts";
import { globalTarget, projectTarget, type Target } from "../../packs/target.ts";
import { formatTable, plural } from "../../support/text.ts";
import { command } from "../command.ts";
import { terminalEvents } from "../output/events.ts";
import { log, print, printJson } from "../output/log.ts";

const CHANGE = {
  name: { type: "positional", required: true, description: `The pack: ${PACK_NAMES.join(", ")}` },
  global: { type: "boolean", description: "Use OpenCode's global folder instead of this project's .opencode" },
  force: { type: "boolean", description: "Also act on files that you edited, after backing them up" },
  "dry-run": { type: "boolean", description: "Say what would change, and change nothing" },
} as const;

const list = command({
  description: "List the packs, and where each is installed",
  examples: ["patchlab pack list", "patchlab pack list --json"],
  args: { json: { type: "boolean", description: "Print JSON" } },
  async run({ json }) {
    const rows = await Promise.all(
      PACK_NAMES.map(findPack).map(async (pack) => ({
        name: pack.name,
        description: pack.description,
        version: pack.version,
        agents: namesOf(pack, "agent"),
        skills: namesOf(pack, "skill"),
        project: await packStatus(pack, targetOf(false)),
        global: await packStatus(pack, targetOf(true)),
      })),
    );
    const cells = rows.map((row) => [row.name, row.project, row.global, row.description]);
    if (json) printJson(rows);
    else print(formatTable([["NAME", "PROJECT", "GLOBAL", "DESCRIPTION"], ...cells]));
  },
});

const install = command({
  description: "Install or upgrade a pack, keeping the files that you edited",
  examples: ["patchlab pack install python", "patchlab pack install python --global --dry-run"],
  args: CHANGE,
  async run({ name, global, force, "dry-run": dryRun }) {
    const [pack, target] = [findPack(name), targetOf(global)];
    const outcome = await installPack(pack, target, { dryRun, force, events: terminalEvents });
    const { changes, chosenAgent, changesDefault } = outcome;
    reportFiles(outcome, dryRun, "replace");
    const contents = `${plural(namesOf(pack, "agent").length, "agent")}, ${plural(namesOf(pack, "skill").length, "skill")}`;
    const where = shortPath(target.folder);
    if (changes.length === 0) print(`Nothing to update in ${where}`);
    else if (!dryRun) print(`Installed ${name} in ${where}: ${contents}`);

    if (changesDefault) print(`${pack.defaultAgent} ${dryRun ? "would be" : "is now"} the default agent`);
    if (chosenAgent && chosenAgent.agent !== pack.defaultAgent) {
      print(`Your default agent stays ${chosenAgent.agent}, as set in ${shortPath(chosenAgent.path)}`);
      log.info(`To use the pack, switch to ${pack.defaultAgent} in OpenCode, or set default_agent to it`);
    }
  },
});

const uninstall = command({
  description: "Remove what installing a pack wrote, keeping the files that you edited",
  examples: ["patchlab pack uninstall python", "patchlab pack uninstall python --global --force"],
  args: CHANGE,
  async run({ name, global, force, "dry-run": dryRun }) {
    const [pack, target] = [findPack(name), targetOf(global)];
    const outcome = await uninstallPack(pack, target, { dryRun, force, events: terminalEvents });
    const where = shortPath(target.folder);
    if (!outcome) return print(`${name} is not installed in ${where}`);
    reportFiles(outcome, dryRun, "remove");
    if (outcome.changes.length > 0 && !dryRun) print(`Removed ${name} from ${where}`);
    if (outcome.chosenAgent?.agent === pack.defaultAgent) {
      const file = shortPath(outcome.chosenAgent.path);
      log.warn(`${file} still sets default_agent to ${pack.defaultAgent}. OpenCode cannot run if that agent is gone`);
    }
  },
});

export default command({
  description: "Manage packs of agents and skills for OpenCode",
  examples: ["patchlab pack list", "patchlab pack install python"],
  args: {},
  subCommands: { list: async () => list, install: async () => install, uninstall: async () => uninstall },
});

function targetOf(global: boolean): Target {
  return global ? globalTarget() : projectTarget(process.cwd());
}

function namesOf({ items }: Pack, kind: Kind): string[] {
  return items.filter((item) => item.kind === kind).map(({ name }) => name);
}

function reportFiles({ changes, kept, backups }: PackOutcome, dryRun: boolean, forcedAction: string): void {
  for (const change of changes) (dryRun ? print : log.debug)(describeChange(change, dryRun));
  for (const backup of backups) print(describeBackup(backup));
  for (const path of kept) print(`${dryRun ? "Would keep" : "Kept"} your ${shortPath(path)}`);
  if (kept.length > 0) log.info(`Pass --force to back up and ${forcedAction} what was kept`);
}
