// The JSON lines of `opencode run --format json`, in both versions.
import * as v from "valibot";
import type { TurnEvent } from "../../../tools/turn.ts";

const Line = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    type: v.string(),
    sessionID: v.optional(v.string()),
    part: v.optional(
      v.object({
        text: v.optional(v.string()),
        tool: v.optional(v.string()),
        state: v.optional(v.object({ status: v.string(), input: v.fallback(v.record(v.string(), v.unknown()), {}) })),
      }),
    ),
    error: v.optional(
      v.object({
        name: v.optional(v.string()),
        message: v.optional(v.string()),
        data: v.optional(v.object({ message: v.optional(v.string()) })),
      }),
    ),
  }),
);

const TELLING_INPUTS = ["command", "filePath", "path", "pattern", "url", "name", "description"];

export function parseEvents(line: string): TurnEvent[] {
  const parsed = v.safeParse(Line, line);
  if (!parsed.success) return line.trim() ? [{ kind: "notice", message: line }] : [];
  const { type, sessionID, part, error } = parsed.output;
  const events: TurnEvent[] = sessionID ? [{ kind: "conversation", id: sessionID }] : [];
  if (type === "text" && part?.text?.trim()) events.push({ kind: "text", text: part.text });
  if (type === "tool_use") {
    const subject =
      TELLING_INPUTS.map((key) => part?.state?.input[key]).find((value) => typeof value === "string") ?? "";
    events.push({ kind: "action", summary: `${part?.tool} ${subject}`, hasFailed: part?.state?.status === "error" });
  }
  if (type === "error")
    events.push({ kind: "error", message: error?.data?.message ?? error?.message ?? error?.name ?? line });
  return events;
}
