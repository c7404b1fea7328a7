// Gemini CLI's JSON lines: of its output, and of its conversation files.
import * as v from "valibot";
import { LONGEST_LINE } from "../../support/streams.ts";
import type { Fact, OutputReader, RowReader } from "../agent/agent.ts";
import { Content, Count, Inputs, Recent, rowReader, said, summaryOf, used } from "../agent/rows.ts";

const SHELL = "run_shell_command";
/** Texts of its own, which it records as the user's or the model's. */
const OWN_TEXT = /^(<(session_context|state_snapshot)>|\[The previous response was interrupted)/;
const RETRY = /^Attempt \d+ failed(.*?)\.? Retrying (?:after (\d+)ms|with backoff)/;

const Failure = v.optional(v.object({ message: v.string() }));

const OutputRow = v.variant("type", [
  v.object({ type: v.literal("init"), session_id: v.string(), model: v.string() }),
  v.object({ type: v.literal("message"), role: v.literal("assistant"), content: v.string() }),
  v.object({ type: v.literal("tool_use"), tool_id: v.string(), tool_name: v.string(), parameters: Inputs }),
  v.object({ type: v.literal("tool_result"), tool_id: v.string(), status: v.string(), output: Content }),
  v.object({ type: v.literal("error"), message: v.string() }),
  v.object({
    type: v.literal("result"),
    status: v.string(),
    error: Failure,
    stats: v.fallback(v.object({ total_tokens: Count }), { total_tokens: 0 }),
  }),
]);

const Call = v.object({
  id: v.string(),
  name: v.string(),
  args: Inputs,
  status: v.string(),
  resultDisplay: Content,
  result: v.fallback(
    v.array(v.object({ functionResponse: v.object({ response: v.object({ output: v.string() }) }) })),
    [],
  ),
});

const StoredRow = v.union([
  v.object({ sessionId: v.string(), kind: v.optional(v.string()) }),
  v.object({ $set: v.object({ summary: v.string() }) }),
  v.object({
    id: v.string(),
    type: v.picklist(["user", "gemini"]),
    content: Content,
    tokens: v.nullish(v.object({ total: Count })),
    toolCalls: v.optional(v.array(Call), []),
  }),
]);

export function outputReader(): OutputReader {
  const calls = new Recent<{ summary: string; isCommand: boolean }>();
  /** A text comes in pieces, and ends when something else happens. */
  let text = "";
  let lastProblem = "";
  const readOther = (row: Exclude<v.InferOutput<typeof OutputRow>, { type: "message" }>): Fact[] => {
    switch (row.type) {
      case "init":
        return [
          { kind: "conversation", id: row.session_id },
          { kind: "model", name: row.model },
        ];
      case "tool_use":
        calls.set(row.tool_id, {
          summary: summaryOf(row.tool_name, row.parameters),
          isCommand: row.tool_name === SHELL,
        });
        return [];
      case "tool_result": {
        const { summary = "A tool", isCommand } = calls.get(row.tool_id) ?? {};
        return [
          { kind: "action", summary, hasFailed: row.status !== "success", output: isCommand ? row.output : undefined },
        ];
      }
      case "error":
        lastProblem = row.message;
        return [{ kind: "warning", message: row.message }];
      case "result": {
        const message = (row.error?.message ?? lastProblem).replace(/^\[(.*)\]$/s, "$1");
        return [
          ...used(row.stats.total_tokens),
          ...(row.status === "success" ? [] : [{ kind: "error", message } as const]),
        ];
      }
    }
  };
  return {
    readRow: rowReader(OutputRow, (row) => {
      if (row.type === "message") text += row.content;
      if (row.type === "message" && text.length < LONGEST_LINE) return [];
      const finished = said(text);
      text = "";
      return row.type === "message" ? finished : [...finished, ...readOther(row)];
    }),
    readMessage(line) {
      const [match, reason = "", delay] = RETRY.exec(line) ?? [];
      if (!match) return [];
      return [
        {
          kind: "retry",
          message: reason.replace(/^(:| with) /, "") || match,
          delayMs: delay ? Number(delay) : undefined,
        },
      ];
    },
  };
}

/** A message is written again whenever it changes, so each of its parts counts only the first time. */
export function storedReader(): RowReader {
  const seen = new Recent<true>();
  const once = (key: string, facts: Fact[]): Fact[] => {
    if (facts.length === 0 || seen.has(key)) return [];
    seen.set(key, true);
    return facts;
  };
  return rowReader(StoredRow, (row): Fact[] => {
    if ("sessionId" in row)
      return [row.kind === "subagent" ? { kind: "delegated" } : { kind: "conversation", id: row.sessionId }];
    if ("$set" in row) return [{ kind: "title", text: row.$set.summary }];
    const { id, type, content, tokens, toolCalls } = row;
    if (OWN_TEXT.test(content)) return [];
    if (type === "user") return once(id, content ? [{ kind: "prompt", text: content }] : []);
    return [
      ...once(id, said(content)),
      ...once(`${id} usage`, used(tokens?.total ?? 0)),
      ...toolCalls.flatMap((call) => once(call.id, readCall(call))),
    ];
  });
}

function readCall({ name, args, status, resultDisplay, result }: v.InferOutput<typeof Call>): Fact[] {
  if (!["success", "error", "cancelled"].includes(status)) return [];
  const action = { kind: "action", summary: summaryOf(name, args), hasFailed: status !== "success" } as const;
  if (name !== SHELL || action.hasFailed) return [action];
  // It is told only when it is not 0.
  const told = /\nExit Code: (\d+)\n(?:Process Group[^\n]*\n?)?(?:<\/\w+>)?$/.exec(
    result[0]?.functionResponse.response.output ?? "",
  );
  const exitCode = Number(told?.[1] ?? 0);
  return [{ ...action, hasFailed: exitCode !== 0, exitCode, output: resultDisplay }];
}
