import { chooseEngine } from "../../sandbox/engine.ts";
import { collectGarbage } from "../../sandbox/gc.ts";
import { UsageError } from "../../support/errors.ts";
import { formatBytes, formatTable } from "../../support/text.ts";
import { appCommand } from "../command.ts";
import { ENGINE_FLAG } from "../flags/engine.ts";
import { JSON_FLAG } from "../flags/values.ts";
import { log, print, printJson } from "../output/log.ts";

const DAY_MS = 86_400_000;

export default appCommand({
  description: "Remove old sandboxes, orphaned containers and unused images",
  examples: ["patchlab gc --dry-run", "patchlab gc --older-than 30"],
  args: {
    "older-than": { type: "string", default: "7", valueHint: "DAYS", description: "Keep what was used more recently" },
    "dry-run": { type: "boolean", description: "Say what would go, and remove nothing" },
    force: { type: "boolean", description: "Also remove old sandboxes whose work is not applied" },
    engine: ENGINE_FLAG,
    json: JSON_FLAG,
  },
  async run({ "older-than": days, "dry-run": dryRun, force, engine: kind, json }, app) {
    if (!/^\d+(\.\d+)?$/.test(days)) throw new UsageError(`--older-than takes a number of days, but got "${days}"`);
    const engine = await chooseEngine(app, kind);
    const options = { engine, before: Date.now() - Number(days) * DAY_MS, dryRun, force };
    const garbage = await collectGarbage(app, options);
    if (json) return printJson(garbage);
    const rows = garbage.map(({ kind, name, bytes, keptBecause }) => [
      keptBecause ? "Kept" : dryRun ? "Would remove" : "Removed",
      `${kind} ${name}`,
      keptBecause ?? formatBytes(bytes),
    ]);
    if (rows.length > 0) print(formatTable(rows));
    print(`${dryRun ? "Would free" : "Freed"} ${formatBytes(garbage.reduce((sum, { bytes }) => sum + bytes, 0))}`);
    const leftovers = await engine.images.describeLeftovers();
    if (leftovers) log.info(leftovers);
  },
});
