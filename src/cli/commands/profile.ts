import { readConfigFiles } from "../../opencode/config-file.ts";
import { ROLES } from "../../profiles/names.ts";
import { findProfile, globalConfig, profileNames, readProfile } from "../../profiles/profiles.ts";
import { deleteProfile } from "../../profiles/sync.ts";
import { UsageError } from "../../support/errors.ts";
import { formatTable } from "../../support/text.ts";
import { command } from "../command.ts";
import { canPrompt } from "../output/confirm.ts";
import { terminalEvents } from "../output/events.ts";
import { log, print, printJson } from "../output/log.ts";
import { describeModel, printSyncOutcome, profileJson, summarise } from "../output/profiles.ts";

const name = { type: "positional", required: true, description: "The profile's name" } as const;
const json = { type: "boolean", description: "Print JSON" } as const;

const list = command({
  description: "List the profiles",
  examples: ["patchlab profile list", "patchlab profile list --json"],
  args: { json },
  async run(args) {
    const files = await readConfigFiles(globalConfig());
    const profiles = profileNames(files).map((profile) => readProfile(files, profile));
    if (args.json) printJson(profiles.map(profileJson));
    else if (profiles.length === 0) log.info("There are no profiles yet. Run patchlab sync, or patchlab profile");
    else print(formatTable([["NAME", "ORCHESTRATOR", "PHASES"], ...profiles.map(summarise)]));
  },
});

const show = command({
  description: "Show the model of each of a profile's agents",
  examples: ["patchlab profile show cheap", "patchlab profile show default --json"],
  args: { name, json },
  async run(args) {
    const profile = findProfile(await readConfigFiles(globalConfig()), args.name);
    const rows = ROLES.map((role) => [profile.agents[role].name, describeModel(role, profile.agents[role].model)]);
    if (args.json) printJson(profileJson(profile));
    else print(formatTable([["AGENT", "MODEL"], ...rows]));
  },
});

const remove = command({
  description: "Remove a profile's eleven agents from OpenCode's config",
  examples: ["patchlab profile delete cheap", "patchlab profile delete cheap --dry-run"],
  args: { name, "dry-run": { type: "boolean", description: "Show the diff and change nothing" } },
  async run(args) {
    printSyncOutcome(
      await deleteProfile(args.name, { dryRun: args["dry-run"], events: terminalEvents }),
      args["dry-run"],
    );
    if (!args["dry-run"]) log.info(`Deleted ${args.name.toLowerCase()}. To get it back: patchlab sync --undo`);
  },
});

export default command({
  description: "Create, edit and delete model profiles",
  examples: ["patchlab profile", "patchlab profile list", "patchlab profile delete cheap"],
  args: {},
  subCommands: { list: async () => list, show: async () => show, delete: async () => remove },
  async run() {
    if (!canPrompt()) {
      throw new UsageError(
        "The profile screen needs a terminal",
        "In a script, use patchlab profile list|show|delete and patchlab sync --profile",
      );
    }
    const { runProfileScreen } = await import("../profile-screen/screen.ts");
    await runProfileScreen();
  },
});
