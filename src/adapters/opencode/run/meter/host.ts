// The host's side of the meter: a plugin that lives only in sandboxes, for the length of an unattended session.

import { posix } from "node:path";
import * as v from "valibot";
import { bundle } from "../../../../support/embed.macro.ts" with { type: "macro" };
import { shellScript } from "../../../../support/runner.ts";
import { CONFIG_FOLDER } from "../../config/host-config.ts";
import script from "./metered.sh" with { type: "text" };
import type { Terms } from "./protocol.ts";
import { READING_MARK, type Reading } from "./protocol.ts";

const PLUGIN = bundle("src/adapters/opencode/run/meter/plugin.ts", "plugin");

const Amount = v.pipe(v.number(), v.finite(), v.minValue(0));
const ReadingLine = v.pipe(
  v.string(),
  v.parseJson(),
  v.variant("kind", [
    v.object({ kind: v.picklist(["starting", "activity", "capped"]) }),
    v.object({ kind: v.literal("usage"), tokens: Amount, cost: v.nullable(Amount) }),
    v.object({ kind: v.literal("rejected"), status: Amount, retryAfterMs: Amount }),
    v.object({ kind: v.literal("retry"), message: v.string(), delayMs: Amount }),
    v.object({ kind: v.picklist(["unpriced", "model"]), model: v.string() }),
  ]),
);

export function metered(argv: readonly string[], { allowance, prices }: Terms): string[] {
  const path = posix.join(CONFIG_FOLDER, "plugins/patchlab-meter.js");
  return shellScript(script, path, PLUGIN, JSON.stringify({ allowance, prices }), ...argv);
}

/** Nothing for a line of OpenCode's own. A reading may follow a message that lacked its line feed. */
export function parseReading(line: string): Reading | undefined {
  const start = line.indexOf(READING_MARK);
  const parsed = start === -1 ? undefined : v.safeParse(ReadingLine, line.slice(start + READING_MARK.length));
  return parsed?.success ? parsed.output : undefined;
}
