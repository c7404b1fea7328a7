// What the scripted model needs to know of a provider's API.

/** In the shape of chat completions: the system prompt comes first, and a tool's result has the role `tool`. */
export interface ChatMessage {
  readonly role: string;
  readonly text: string;
}

export interface ToolCall {
  readonly id: string;
  readonly name: string;
  /** A text is for a tool that takes a program. */
  readonly input: Readonly<Record<string, unknown>> | string;
}

export type Answer = { readonly text: string } | ToolCall;

export interface Protocol<Body = unknown> {
  /** Its `model` group names the model, where the body does not. */
  readonly path: RegExp;
  /** What follows the last event. */
  readonly ending?: string;
  read(body: Body): { messages: ChatMessage[]; toolNames: string[] };
  events(answer: Answer, model: string): object[];
}

/** The tokens of every reply. */
export const TOKENS = { input: 100, output: 10, total: 110 } as const;

export type Content = string | readonly { readonly text?: string }[] | null | undefined;

export function textOf(content: Content): string {
  return typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("\n");
}

export function systemMessages(content: Content): ChatMessage[] {
  return content ? [{ role: "system", text: textOf(content) }] : [];
}
