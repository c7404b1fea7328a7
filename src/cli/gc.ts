import { collectGarbage } from "../sandbox/gc.ts";
import { UsageError } from "../support/errors.ts";
import { print, printJson } from "../support/log.ts";
import { formatBytes, formatTable } from "../support/text.ts";
import { command } from "./command.ts";
import { JSON_FLAG } from "./shared/values.ts";

const DAY_MS = 86_400_000;

export default command({
  description: "Remove old sandboxes, orphaned containers and unused images",
  examples: ["patchlab gc --dry-run", "patchlab gc --older-than 30"],
  args: {
    "older-than": { type: "string", default: "7", valueHint: "DAYS", description: "Keep what was used more recently" },
    "dry-run": { type: "boolean", description: "Say what would go, and remove nothing" },
    force: { type: "boolean", description: "Also remove old sandboxes whose work is not applied" },
    json: JSON_FLAG,
  },
  async run({ "older-than": days, "dry-run": dryRun, force, json }) {
    if (!/^\d+(\.\d+)?$/.test(days)) throw new UsageError(`--older-than takes a number of days, but got "${days}"`);
    const findings = await collectGarbage({ before: Date.now() - Number(days) * DAY_MS, dryRun, force });
    if (json) return printJson(findings);
    const rows = findings.map(({ kind, name, bytes, keptBecause }) => [
      keptBecause ? "Kept" : dryRun ? "Would remove" : "Removed",
      `${kind} ${name}`,
      keptBecause ?? formatBytes(bytes),
    ]);
    if (rows.length > 0) print(formatTable(rows));
    print(`${dryRun ? "Would free" : "Freed"} ${formatBytes(findings.reduce((sum, { bytes }) => sum + bytes, 0))}`);
  },
});
