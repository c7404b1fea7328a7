// Anthropic Messages.
import { type ChatMessage, type Content, type Protocol, systemMessages, TOKENS, textOf } from "./protocol.ts";

interface Message {
  readonly role: string;
  readonly content: string | readonly { type: string; text?: string; content?: Content }[];
}

interface Body {
  readonly system?: Content;
  readonly messages: readonly Message[];
  readonly tools?: readonly { name: string }[];
}

export const anthropic: Protocol<Body> = {
  path: /\/messages$/,
  read: ({ system, messages, tools = [] }) => ({
    messages: [...systemMessages(system), ...messages.flatMap(toChat)],
    toolNames: tools.map(({ name }) => name),
  }),
  events(answer, model) {
    const [block, delta] =
      "text" in answer
        ? [
            { type: "text", text: "" },
            { type: "text_delta", text: answer.text },
          ]
        : [
            { type: "tool_use", id: answer.id, name: answer.name, input: {} },
            { type: "input_json_delta", partial_json: JSON.stringify(answer.input) },
          ];
    const usage = { input_tokens: TOKENS.input, output_tokens: TOKENS.output };
    const message = { id: `msg_${crypto.randomUUID()}`, type: "message", role: "assistant", model, content: [], usage };
    const stop = { stop_reason: "text" in answer ? "end_turn" : "tool_use", stop_sequence: null };
    return [
      { type: "message_start", message },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: stop, usage },
      { type: "message_stop" },
    ];
  },
};

/** The results of tools travel in a message of the user's, and so do Claude Code's own remarks. */
function toChat({ role, content }: Message): ChatMessage[] {
  if (typeof content === "string") return [{ role, text: content }];
  const results = content.filter(({ type }) => type === "tool_result");
  const { reminders = [], texts = [] } = Object.groupBy(
    content.filter(({ type }) => type === "text"),
    ({ text }) => (text?.startsWith("<system-reminder>") ? "reminders" : "texts"),
  );
  return [
    ...reminders.map(({ text = "" }) => ({ role: "system", text })),
    ...results.map((result) => ({ role: "tool", text: textOf(result.content) })),
    ...(texts.length > 0 ? [{ role, text: textOf(texts) }] : []),
  ];
}
