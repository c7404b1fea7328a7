import { looseBuildCacheBytes } from "../../engine/docker/build-cache.ts";
import { currentEngineAddress, Engine } from "../../engine/docker/command.ts";
import { collectGarbage } from "../../sandbox/gc.ts";
import { UsageError } from "../../support/errors.ts";
import { formatBytes, formatTable } from "../../support/text.ts";
import { command } from "../command.ts";
import { JSON_FLAG } from "../flags/values.ts";
import { log, print, printJson } from "../output/log.ts";

const DAY_MS = 86_400_000;
const NOTABLE_BYTES = 1024 ** 2;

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
    await nameBuildCache();
  },
});

/** BuildKit's copies of the files that went into a build do not say whose they are, so they are not ours to remove. */
async function nameBuildCache(): Promise<void> {
  const bytes = await looseBuildCacheBytes(new Engine(await currentEngineAddress()));
  if (bytes < NOTABLE_BYTES) return;
  const size = formatBytes(bytes);
  log.info(`Docker keeps ${size} of build cache, from patchlab's builds or others. To free it: docker builder prune`);
}
