// OpenAI Responses, over HTTP. A client that tries a WebSocket first falls back to that.
import {
  type Answer,
  type ChatMessage,
  type Content,
  type Protocol,
  systemMessages,
  TOKENS,
  textOf,
} from "./protocol.ts";

interface Item {
  readonly type?: string;
  readonly role?: string;
  readonly content?: Content;
  readonly output?: Content;
  readonly tools?: readonly ToolEntry[];
}

interface ToolEntry {
  readonly type: string;
  readonly name?: string;
  /** Of a namespace. */
  readonly tools?: readonly ToolEntry[];
}

interface Body {
  readonly instructions?: string;
  readonly input: readonly Item[];
  readonly tools?: readonly ToolEntry[];
}

export const responses: Protocol<Body> = {
  path: /\/responses$/,
  read: ({ instructions, input, tools = [] }) => ({
    messages: [...systemMessages(instructions), ...input.flatMap(toChat)],
    // Codex lists the tools of its newer models in an item of the input.
    toolNames: [...tools, ...input.flatMap((item) => item.tools ?? [])]
      .flatMap((tool) => tool.tools ?? tool)
      .map(({ name, type }) => name ?? type),
  }),
  events(answer, model) {
    const id = `item_${crypto.randomUUID()}`;
    const { whole, empty, delta } = outputOf(answer);
    const item = { id, ...whole, status: "completed" };
    const response = { id: `resp_${crypto.randomUUID()}`, object: "response", created_at: 1, model };
    const usage = { input_tokens: TOKENS.input, output_tokens: TOKENS.output, total_tokens: TOKENS.total };
    return [
      { type: "response.created", response: { ...response, status: "in_progress", output: [] } },
      { type: "response.output_item.added", output_index: 0, item: { ...item, ...empty, status: "in_progress" } },
      { ...delta, output_index: 0, item_id: id },
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.completed", response: { ...response, status: "completed", output: [item], usage } },
    ].map((event, index) => ({ ...event, sequence_number: index }));
  },
};

function toChat({ type, role, content, output }: Item): ChatMessage[] {
  if (type?.endsWith("_call_output")) return [{ role: "tool", text: textOf(output) }];
  return role ? [{ role, text: textOf(content) }] : [];
}

/** An output item, what it lacks when it is announced, and the event that brings that. */
function outputOf(answer: Answer): { whole: object; empty: object; delta: object } {
  if ("text" in answer) {
    const content = [{ type: "output_text", text: answer.text, annotations: [] }];
    return {
      whole: { type: "message", role: "assistant", content },
      empty: { content: [] },
      delta: { type: "response.output_text.delta", content_index: 0, delta: answer.text },
    };
  }
  if (typeof answer.input === "string") {
    return {
      whole: { type: "custom_tool_call", call_id: answer.id, name: answer.name, input: answer.input },
      empty: { input: "" },
      delta: { type: "response.custom_tool_call_input.delta", delta: answer.input },
    };
  }
  const input = JSON.stringify(answer.input);
  return {
    whole: { type: "function_call", call_id: answer.id, name: answer.name, arguments: input },
    empty: { arguments: "" },
    delta: { type: "response.function_call_arguments.delta", delta: input },
  };
}
