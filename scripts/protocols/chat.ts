// OpenAI's chat completions, which most servers speak.
import { type Content, type Protocol, TOKENS, type ToolCall, textOf } from "./protocol.ts";

interface Body {
  readonly messages: readonly { role: string; content?: Content }[];
  readonly tools?: readonly { function: { name: string } }[];
}

export const chat: Protocol<Body> = {
  path: /\/chat\/completions$/,
  ending: "data: [DONE]\n\n",
  read: ({ messages, tools = [] }) => ({
    messages: messages.map(({ role, content }) => {
      const text = textOf(content);
      // OpenCode 2 sends these as the user's, as when an MCP server connects late.
      return { role: text.startsWith("<system-update>") ? "system" : role, text };
    }),
    toolNames: tools.map((tool) => tool.function.name),
  }),
  events(answer, model) {
    const delta = "text" in answer ? { content: answer.text } : { tool_calls: [toolCall(answer)] };
    const chunks = [
      { choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
      {
        choices: [{ index: 0, delta: {}, finish_reason: "text" in answer ? "stop" : "tool_calls" }],
        usage: { prompt_tokens: TOKENS.input, completion_tokens: TOKENS.output, total_tokens: TOKENS.total },
      },
    ];
    return chunks.map((chunk) => ({ id: "reply", model, ...chunk }));
  },
};

function toolCall({ id, name, input }: ToolCall): object {
  return { index: 0, id, type: "function", function: { name, arguments: JSON.stringify(input) } };
}
