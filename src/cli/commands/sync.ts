import { parseAssignments } from "../../profiles/assignments.ts";
import { agentName } from "../../profiles/names.ts";
import type { SyncOutcome } from "../../profiles/outcome.ts";
import { STRATEGIES } from "../../profiles/plan.ts";
import { sync } from "../../profiles/sync.ts";
import { undo } from "../../profiles/undo.ts";
import { ExitCode, UsageError } from "../../support/errors.ts";
import { nameList } from "../../support/text.ts";
import { command } from "../command.ts";
import { terminalEvents } from "../output/events.ts";
import { log } from "../output/log.ts";
import { listChanges, printSyncOutcome, printWarnings } from "../output/profiles.ts";

export default command({
  description: "Write the spec-driven workflow and your model profiles into OpenCode's config",
  examples: [
    "patchlab sync",
    "patchlab sync --profile cheap:anthropic/claude-haiku-4-5",
    "patchlab sync --profile-phase cheap:sdd-apply:openai/gpt-5#high --dry-run",
    "patchlab sync --undo",
  ],
  args: {
    profile: {
      type: "string",
      multiple: true,
      valueHint: "name:provider/model",
      description: "Put all of a profile's agents on a model; #variant sets the effort (repeatable)",
    },
    "profile-phase": {
      type: "string",
      multiple: true,
      valueHint: "name:phase:provider/model",
      description: "Put one phase on a model (repeatable)",
    },
    "sdd-profile-strategy": {
      type: "enum",
      options: [...STRATEGIES],
      description: "Who manages the profiles (default: detected)",
    },
    agent: { type: "enum", options: ["opencode"], description: "The coding agent to configure" },
    "dry-run": { type: "boolean", description: "Show the diff and change nothing" },
    check: { type: "boolean", description: "Change nothing, and exit with 1 when a sync is due" },
    undo: { type: "boolean", description: "Take back the latest sync or deletion" },
    force: { type: "boolean", description: "Replace files that you edited, after a backup" },
  },
  async run(args) {
    const { force, check, "dry-run": dryRun, "sdd-profile-strategy": chosenStrategy } = args;
    const assignments = parseAssignments(args.profile, args["profile-phase"]);
    if (args.undo) {
      if (check || chosenStrategy || assignments.size > 0) {
        throw new UsageError("--undo goes only with --dry-run and --force");
      }
      printSyncOutcome(await undo({ force, dryRun, events: terminalEvents }), dryRun);
      return ExitCode.done;
    }

    const wholeProfiles = parseAssignments(args.profile, []);
    const outcome = await sync({
      assignments,
      expectedProfiles: [...assignments.keys()].filter((name) => !wholeProfiles.has(name)),
      strategy: chosenStrategy,
      force,
      dryRun: dryRun || check,
      events: terminalEvents,
    });
    if (outcome.strategy === "external-single-active" && !chosenStrategy) {
      log.info(`Using ${outcome.strategy}, because ${outcome.folder}/profiles holds another tool's profiles`);
    }
    const isDue = outcome.changes.length > 0;
    if (check && isDue && !dryRun) printOutOfDate(outcome);
    else printSyncOutcome(outcome, dryRun);
    if (isDue && !check && !dryRun) printNextStep([...assignments.keys()]);
    return check && isDue ? ExitCode.failed : ExitCode.done;
  },
});

function printOutOfDate(outcome: SyncOutcome): void {
  log.info(`${outcome.folder} is out of date. A sync would:\n${listChanges(outcome)}`);
  printWarnings(outcome);
}

function printNextStep(profiles: readonly string[]): void {
  const agents = (profiles.length > 0 ? profiles : ["default"]).map((name) => agentName(name, "orchestrator"));
  log.info(`Start OpenCode and press Tab (Shift+Tab in version 2) to reach ${nameList(agents, 3)}`);
}
