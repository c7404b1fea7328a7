import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { defaultLintTarget, lintTargetAt } from "../../packs/lint/choose-folder.ts";
import type { Finding } from "../../packs/lint/finding.ts";
import { RULES } from "../../packs/lint/finding.ts";
import { fixLayout } from "../../packs/lint/fix.ts";
import { lint } from "../../packs/lint/index.ts";
import { actionOf, describeBackup, describeChange, shortPath } from "../../packs/report.ts";
import { globalTarget } from "../../packs/target.ts";
import { ExitCode, UsageError } from "../../support/errors.ts";
import { nearest } from "../../support/nearest.ts";
import { plural } from "../../support/text.ts";
import { command } from "../command.ts";
import { terminalEvents } from "../output/events.ts";
import { log, print, printJson } from "../output/log.ts";

export default command({
  description: "Check a .opencode folder for what OpenCode would reject, ignore or leak",
  examples: ["patchlab lint", "patchlab lint --global --json", "patchlab lint ../other-project --fix --dry-run"],
  args: {
    dir: {
      type: "positional",
      description: "A project or a config folder (default: this project's, else the global one)",
    },
    global: { type: "boolean", description: "Check OpenCode's global folder" },
    json: { type: "boolean", description: "Print JSON" },
    ignore: {
      type: "string",
      multiple: true,
      valueHint: "RULE",
      description: "Leave out a rule's findings (repeatable)",
    },
    fix: {
      type: "boolean",
      description: "Convert subagents/, type: and config.json to what OpenCode loads, with a backup",
    },
    "dry-run": { type: "boolean", description: "With --fix, say what would change and change nothing" },
  },
  async run({ dir, global, json, ignore, fix, "dry-run": dryRun }) {
    if (global && dir !== undefined) throw new UsageError("Name a folder or pass --global, not both");
    if (dryRun && !fix) throw new UsageError("--dry-run goes only with --fix", "Without --fix, lint changes nothing");
    for (const name of ignore) requireRule(name);
    const path = global ? globalTarget().folder : dir;
    const target = path === undefined ? defaultLintTarget(process.cwd()) : lintTargetAt(path);
    const {
      changes = [],
      backups = [],
      refusals = [],
    } = fix ? await fixLayout(target, { dryRun, events: terminalEvents }) : {};
    for (const { path, reason } of refusals) log.warn(`Cannot convert ${shortPath(path)}: ${reason}`);
    const findings = lint(target).filter(({ rule }) => !ignore.includes(rule));
    const errors = findings.filter(({ severity }) => severity === "error").length;
    const warnings = findings.length - errors;

    if (json) {
      const fixes = changes.map((change) => ({
        action: actionOf(change),
        file: change.path,
        backup: backups.find(({ path }) => path === change.path)?.savedAs ?? null,
      }));
      printJson({ folder: target.folder, errors, warnings, findings, fixes });
    } else {
      if (fix && changes.length + refusals.length === 0) log.info("Nothing to convert");
      for (const change of changes) print(describeChange(change, dryRun));
      for (const backup of backups) print(describeBackup(backup));
      for (const finding of findings) print(describeFinding(finding));
      // A project may have an opencode.json and no folder.
      const checked = existsSync(target.folder) ? target.folder : dirname(target.folder);
      print(`${plural(errors, "error")} and ${plural(warnings, "warning")} in ${shortPath(checked)}`);
    }
    return errors > 0 ? ExitCode.failed : ExitCode.done;
  },
});

function requireRule(name: string): void {
  if (RULES.some((rule) => rule === name)) return;
  const meant = nearest(name, RULES);
  throw new UsageError(
    `There is no rule named ${name}`,
    meant ? `The nearest is ${meant}` : `The rules are ${RULES.join(", ")}`,
  );
}

function describeFinding({ file, line, severity, rule, message, fix }: Finding): string {
  return `${shortPath(file)}:${line}: ${severity}: ${message} [${rule}]\n  fix: ${fix}`;
}
