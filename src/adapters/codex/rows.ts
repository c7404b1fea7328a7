// Codex's JSON lines. Its output and its conversation files spell the same items differently.
import * as v from "valibot";
import { displayCommand } from "../../support/text.ts";
import type { Action } from "../../tools/turn.ts";
import type { Fact, RowReader } from "../agent/agent.ts";
import { Content, Count, rowReader, said, used } from "../agent/rows.ts";

const Failure = v.object({ message: v.string() });
const Status = v.fallback(v.string(), "");
const COMMAND = { aggregated_output: Content, exit_code: v.nullish(v.number()), status: Status };

const Item = v.variant("type", [
  v.object({ type: v.literal("agent_message"), text: v.string() }),
  v.object({ type: v.literal("AgentMessage"), content: Content }),
  v.object({ type: v.literal("UserMessage"), content: Content }),
  v.object({
    type: v.literal("command_execution"),
    command: v.pipe(v.string(), v.transform(withoutShell)),
    ...COMMAND,
  }),
  v.object({
    type: v.literal("CommandExecution"),
    command: v.pipe(v.array(v.string()), v.transform(scriptOf)),
    ...COMMAND,
  }),
  v.object({
    type: v.picklist(["file_change", "FileChange"]),
    changes: v.union([
      v.pipe(
        v.array(v.object({ path: v.string() })),
        v.mapItems(({ path }) => path),
      ),
      v.pipe(v.record(v.string(), v.unknown()), v.transform(Object.keys)),
    ]),
    status: Status,
  }),
  v.object({
    type: v.picklist(["mcp_tool_call", "McpToolCall"]),
    server: v.string(),
    tool: v.string(),
    status: Status,
  }),
  v.object({ type: v.picklist(["web_search", "WebSearch"]), query: v.string() }),
  v.object({ type: v.literal("error"), message: v.string() }),
]);

const OutputRow = v.variant("type", [
  v.object({ type: v.literal("thread.started"), thread_id: v.string() }),
  v.object({ type: v.literal("item.completed"), item: Item }),
  v.object({ type: v.literal("error"), message: v.string() }),
  v.object({ type: v.literal("turn.failed"), error: Failure }),
]);

const StoredRow = v.variant("type", [
  v.object({ type: v.literal("session_meta"), payload: v.object({ id: v.string(), source: v.optional(v.unknown()) }) }),
  v.object({ type: v.literal("turn_context"), payload: v.object({ model: v.string() }) }),
  v.object({ type: v.literal("event_msg"), payload: v.object({ type: v.literal("item_completed"), item: Item }) }),
  v.object({ type: v.literal("token_usage_record"), payload: v.object({ usage: v.object({ total_tokens: Count }) }) }),
]);

const IndexRow = v.object({ id: v.string(), thread_name: v.string() });

const SubAgent = v.object({ subagent: v.nonOptional(v.unknown()) });
/** Codex passes on the whole body of a provider's error. */
const ErrorBody = v.pipe(v.string(), v.parseJson(), v.object({ error: Failure }));

export const readOutputRow: RowReader = rowReader(OutputRow, (row): Fact[] => {
  switch (row.type) {
    case "thread.started":
      return [{ kind: "conversation", id: row.thread_id }];
    case "item.completed":
      return readItem(row.item);
    case "error":
      // Any other is repeated when the turn fails.
      return row.message.startsWith("Reconnecting") ? [{ kind: "retry", message: row.message }] : [];
    case "turn.failed": {
      const body = v.safeParse(ErrorBody, row.error.message);
      return [{ kind: "error", message: (body.success ? body.output : row).error.message }];
    }
  }
});

export const readStoredRow: RowReader = rowReader(StoredRow, ({ type, payload }): Fact[] => {
  switch (type) {
    case "session_meta":
      return [v.is(SubAgent, payload.source) ? { kind: "delegated" } : { kind: "conversation", id: payload.id }];
    case "turn_context":
      return [{ kind: "model", name: payload.model }];
    case "event_msg":
      return readItem(payload.item);
    case "token_usage_record":
      return used(payload.usage.total_tokens);
  }
});

export const readIndexRow: RowReader = rowReader(IndexRow, ({ id, thread_name }) => [
  { kind: "title", text: thread_name, conversation: id },
]);

function readItem(item: v.InferOutput<typeof Item>): Fact[] {
  const hasFailed = "status" in item && ["failed", "declined"].includes(item.status);
  const action = (summary: string): Action => ({ kind: "action", summary, hasFailed });
  switch (item.type) {
    case "agent_message":
      return said(item.text);
    case "AgentMessage":
      return said(item.content);
    case "UserMessage":
      return [{ kind: "prompt", text: item.content }];
    case "command_execution":
    case "CommandExecution":
      return [
        { ...action(`shell ${item.command}`), exitCode: item.exit_code ?? undefined, output: item.aggregated_output },
      ];
    case "file_change":
    case "FileChange":
      return [action(`edit ${item.changes.join(" ")}`)];
    case "mcp_tool_call":
    case "McpToolCall":
      return [action(`${item.server} ${item.tool}`)];
    case "web_search":
    case "WebSearch":
      return [action(`search ${item.query}`)];
    case "error":
      return [{ kind: "warning", message: item.message }];
  }
}

/** From `/bin/bash -lc 'SCRIPT'`, for display only. */
function withoutShell(command: string): string {
  return command.replace(/^\S*sh -l?c (['"]?)(.*)\1$/s, "$2");
}

function scriptOf(argv: string[]): string {
  return /^-l?c$/.test(argv[1] ?? "") ? argv.slice(2).join(" ") : displayCommand(argv);
}
