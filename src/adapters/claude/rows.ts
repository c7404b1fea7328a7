// Claude Code's JSON lines. Its output and its conversation files have the same messages.
import * as v from "valibot";
import type { Fact, RowReader } from "../agent/agent.ts";
import { Content, Count, Inputs, Recent, rowReader, said, summaryOf, used } from "../agent/rows.ts";

const Tokens = v.object({
  input_tokens: Count,
  cache_creation_input_tokens: Count,
  cache_read_input_tokens: Count,
  output_tokens: Count,
});
type Tokens = v.InferOutput<typeof Tokens>;

const Block = v.fallback(
  v.variant("type", [
    v.object({ type: v.literal("text"), text: v.string() }),
    v.object({ type: v.literal("tool_use"), id: v.string(), name: v.string(), input: Inputs }),
    v.object({
      type: v.literal("tool_result"),
      tool_use_id: v.string(),
      content: Content,
      is_error: v.nullish(v.boolean()),
    }),
  ]),
  { type: "text", text: "" },
);
type Block = v.InferOutput<typeof Block>;

const Flag = v.nullish(v.boolean());
const Message = v.object({
  type: v.picklist(["user", "assistant"]),
  sessionId: v.optional(v.string()),
  parent_tool_use_id: v.nullish(v.string()),
  isSidechain: Flag,
  isMeta: Flag,
  isCompactSummary: Flag,
  message: v.object({
    id: v.optional(v.string(), ""),
    model: v.optional(v.string()),
    content: v.union([v.string(), v.array(Block)]),
    usage: v.optional(Tokens),
  }),
});

const Row = v.variant("type", [
  Message,
  v.object({
    type: v.literal("system"),
    subtype: v.string(),
    session_id: v.string(),
    content: v.fallback(v.string(), ""),
    error: v.fallback(v.string(), ""),
    error_status: v.nullish(v.number()),
    retry_delay_ms: v.fallback(v.number(), 0),
  }),
  v.object({
    type: v.literal("stream_event"),
    event: v.object({ type: v.literal("message_delta"), usage: Tokens }),
  }),
  v.object({
    type: v.literal("result"),
    is_error: v.boolean(),
    result: Content,
    errors: v.fallback(v.array(v.string()), []),
  }),
  v.object({ type: v.literal("ai-title"), aiTitle: v.string() }),
  v.object({ type: v.literal("custom-title"), customTitle: v.string() }),
]);
type Row = v.InferOutput<typeof Row>;

/** The model of the messages that Claude Code writes itself, such as a provider's error. */
const NO_MODEL = "<synthetic>";
/** It records slash commands and interruptions as the user's messages. */
const NOT_A_PROMPT = /^(<(command-|local-command-|bash-|task-notification|system-reminder)|\[Request interrupted)/;

export function claudeReader(): RowReader {
  const reader = new ClaudeReader();
  return rowReader(Row, (row) => reader.read(row));
}

class ClaudeReader {
  private readonly calls = new Recent<{ summary: string; isCommand: boolean }>();
  /** A reply comes in several rows, each with its usage so far. */
  private readonly counted = new Recent<Tokens>();
  private latestReply = "";
  private isIdKnown = false;

  read(row: Row): Fact[] {
    switch (row.type) {
      case "system":
        return readSystem(row);
      case "stream_event":
        return this.count(this.latestReply, row.event.usage);
      case "result":
        return row.is_error ? [{ kind: "error", message: row.errors.join("\n") || row.result }] : [];
      case "ai-title":
        return [{ kind: "title", text: row.aiTitle }];
      case "custom-title":
        return [{ kind: "title", text: row.customTitle }];
      default:
        return [...this.identify(row.sessionId), ...this.readMessage(row)];
    }
  }

  private identify(id: string | undefined): Fact[] {
    if (!id || this.isIdKnown) return [];
    this.isIdKnown = true;
    return [{ kind: "conversation", id }];
  }

  private readMessage(row: v.InferOutput<typeof Message>): Fact[] {
    const { id, model, content, usage } = row.message;
    if (model === NO_MODEL || row.isMeta || row.isCompactSummary) return [];
    const spent = usage ? this.count(id, usage) : [];
    if (row.parent_tool_use_id || row.isSidechain) return spent;
    if (row.type === "assistant") this.latestReply = id;
    const blocks: Block[] = typeof content === "string" ? [{ type: "text", text: content }] : content;
    const facts = blocks.flatMap((block) => this.readBlock(block, row.type));
    return [...(model ? [{ kind: "model", name: model } as const] : []), ...facts, ...spent];
  }

  private readBlock(block: Block, role: "user" | "assistant"): Fact[] {
    if (block.type === "text") {
      if (role === "assistant") return said(block.text);
      return block.text && !NOT_A_PROMPT.test(block.text) ? [{ kind: "prompt", text: block.text }] : [];
    }
    if (block.type === "tool_use") {
      this.calls.set(block.id, { summary: summaryOf(block.name, block.input), isCommand: block.name === "Bash" });
      return [];
    }
    const call = this.calls.get(block.tool_use_id);
    if (!call) return [];
    const action = { kind: "action", summary: call.summary, hasFailed: block.is_error === true } as const;
    if (!call.isCommand) return [action];
    if (!action.hasFailed) return [{ ...action, exitCode: 0, output: block.content }];
    const [heading = "", code] = /^Exit code (\d+)\n?/.exec(block.content) ?? [];
    return [{ ...action, exitCode: code ? Number(code) : undefined, output: block.content.slice(heading.length) }];
  }

  private count(reply: string, tokens: Tokens): Fact[] {
    const earlier = this.counted.get(reply);
    const most = (key: keyof Tokens): number => Math.max(tokens[key], earlier?.[key] ?? 0);
    const latest = {
      input_tokens: most("input_tokens"),
      cache_creation_input_tokens: most("cache_creation_input_tokens"),
      cache_read_input_tokens: most("cache_read_input_tokens"),
      output_tokens: most("output_tokens"),
    };
    this.counted.set(reply, latest);
    return used(sumOf(latest) - sumOf(earlier));
  }
}

function readSystem(row: Extract<Row, { type: "system" }>): Fact[] {
  if (row.subtype === "init") return [{ kind: "conversation", id: row.session_id }];
  if (row.subtype === "model_fallback") return [{ kind: "warning", message: row.content }];
  if (row.subtype !== "api_retry") return [];
  return [{ kind: "retry", message: `${row.error_status ?? ""} ${row.error}`.trim(), delayMs: row.retry_delay_ms }];
}

function sumOf(tokens: Tokens | undefined): number {
  return Object.values(tokens ?? {}).reduce((sum, count) => sum + count, 0);
}
