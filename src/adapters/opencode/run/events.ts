// The JSON lines of `opencode run --format json`, in both versions.

import * as v from "valibot";
import type { Action, TurnEvent } from "../../../tools/turn.ts";

const Exit = v.object({ exit: v.fallback(v.optional(v.number()), undefined) });

export const ToolCall = v.object({
  tool: v.optional(v.string()),
  state: v.optional(
    v.object({
      status: v.string(),
      input: v.fallback(v.record(v.string(), v.unknown()), {}),
      output: v.fallback(v.optional(v.string()), undefined),
      error: v.fallback(v.optional(v.union([v.string(), v.object({ message: v.string() })])), undefined),
      // Version 2's lines have it one level down.
      metadata: v.fallback(v.object({ ...Exit.entries, metadata: v.optional(Exit) }), {}),
    }),
  ),
});

const Status = v.fallback(v.optional(v.number()), undefined);
const Line = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    type: v.string(),
    sessionID: v.optional(v.string()),
    part: v.optional(v.object({ text: v.optional(v.string()), ...ToolCall.entries })),
    error: v.optional(
      v.object({
        name: v.optional(v.string()),
        message: v.optional(v.string()),
        status: Status,
        data: v.optional(v.object({ message: v.optional(v.string()), statusCode: Status })),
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
  if (type === "tool_use" && part) events.push(actionOf(part));
  const status = error?.status ?? error?.data?.statusCode;
  if (status !== undefined) events.push({ kind: "rejected", status });
  if (type === "error")
    events.push({ kind: "error", message: error?.data?.message ?? error?.message ?? error?.name ?? line });
  return events;
}

export function actionOf({ tool, state }: v.InferOutput<typeof ToolCall>): Action {
  const subject = TELLING_INPUTS.map((key) => state?.input[key]).find((value) => typeof value === "string") ?? "";
  const exitCode = state?.metadata.exit ?? state?.metadata.metadata?.exit;
  const error = typeof state?.error === "object" ? state.error.message : state?.error;
  // What other tools return, such as a file that was read, would only fill the log.
  const output = exitCode === undefined ? error : state?.output;
  return { kind: "action", summary: `${tool} ${subject}`, hasFailed: state?.status === "error", exitCode, output };
}
