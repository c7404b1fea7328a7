// Gemini, at Google AI and on Vertex.
import { type ChatMessage, type Protocol, systemMessages, TOKENS, textOf } from "./protocol.ts";

interface Turn {
  readonly role?: string;
  readonly parts: readonly {
    text?: string;
    functionResponse?: { response: { content?: unknown; output?: unknown } };
  }[];
}

interface Body {
  readonly systemInstruction?: Turn;
  readonly contents: readonly Turn[];
  readonly tools?: readonly { functionDeclarations?: readonly { name: string }[] }[];
}

export const gemini: Protocol<Body> = {
  path: /\/models\/(?<model>[^/]+):streamGenerateContent$/,
  read: ({ systemInstruction, contents, tools = [] }) => ({
    messages: [...systemMessages(systemInstruction?.parts), ...contents.flatMap(toChat)],
    toolNames: tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations.map(({ name }) => name)),
  }),
  events(answer, model) {
    const part =
      "text" in answer
        ? { text: answer.text }
        : { functionCall: { name: answer.name, args: answer.input }, thoughtSignature: btoa("signed") };
    const candidate = { index: 0, content: { role: "model", parts: [part] }, finishReason: "STOP" };
    const usageMetadata = {
      promptTokenCount: TOKENS.input,
      candidatesTokenCount: TOKENS.output,
      totalTokenCount: TOKENS.total,
    };
    return [{ candidates: [candidate], usageMetadata, modelVersion: model }];
  },
};

/** The results of tools travel in a turn of the user's. */
function toChat({ role, parts }: Turn): ChatMessage[] {
  const results = parts.flatMap(({ functionResponse }) => functionResponse?.response ?? []);
  const texts = parts.filter(({ text }) => text !== undefined);
  return [
    ...results.map(({ content, output }) => ({ role: "tool", text: String(content ?? output) })),
    ...(texts.length > 0 ? [{ role: role === "model" ? "assistant" : "user", text: textOf(texts) }] : []),
  ];
}
