// An OpenAI-compatible server on loopback whose replies come from a script, for the tests and the demo.

export interface ChatMessage {
  readonly role: string;
  readonly text: string;
}

export interface ModelRequest {
  readonly model: string;
  readonly messages: readonly ChatMessage[];
  readonly toolNames: readonly string[];
  /** The latest user message. */
  readonly prompt: string;
  /** The results of the tools called since that message. */
  readonly toolResults: readonly string[];
  readonly headers: Headers;
  readonly body: Readonly<Record<string, unknown>>;
}

export type Reply =
  | { readonly text: string }
  | { readonly tool: string; readonly input: Readonly<Record<string, unknown>> }
  | { readonly shell: string }
  | Response;

export type Script = (request: ModelRequest) => Reply | Promise<Reply>;

export interface ScriptedModel extends Disposable {
  readonly port: number;
  readonly url: string;
  /** Every request but those for a conversation's title. */
  readonly requests: readonly ModelRequest[];
}

interface ChatBody extends Record<string, unknown> {
  readonly model: string;
  readonly messages: readonly { role: string; content?: string | readonly { text?: string }[] | null }[];
  readonly tools?: readonly { function: { name: string } }[];
}

export function startScriptedModel(script: Script, port = 0): ScriptedModel {
  const requests: ModelRequest[] = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port,
    idleTimeout: 0,
    async fetch(incoming) {
      if (!incoming.url.endsWith("/chat/completions")) return Response.json({ data: [], models: [] });
      const request = toRequest((await incoming.json()) as ChatBody, incoming.headers);
      if (asksForTitle(request)) return stream(request, { text: "Scripted session" });
      requests.push(request);
      const reply = await script(request);
      return reply instanceof Response ? reply : stream(request, reply);
    },
  });
  return {
    port: Number(server.port),
    url: `http://127.0.0.1:${server.port}/v1`,
    requests,
    [Symbol.dispose]: () => void server.stop(true),
  };
}

/** OpenCode configuration, in the spelling that both versions read, for a provider named `scripted`. */
export function scriptedConfig(
  url: string,
  models: readonly string[] = ["main"],
  dollarsPerMillionTokens: Readonly<Record<string, number>> = {},
): Record<string, unknown> {
  const priceOf = (name: string): object => {
    const price = dollarsPerMillionTokens[name];
    return price === undefined ? {} : { cost: { input: price, output: price } };
  };
  return {
    $schema: "https://opencode.ai/config.json",
    model: `scripted/${models[0]}`,
    provider: {
      scripted: {
        npm: "@ai-sdk/openai-compatible",
        options: { baseURL: url },
        models: Object.fromEntries(models.map((name) => [name, { name, tool_call: true, ...priceOf(name) }])),
      },
    },
  };
}

function toRequest(body: ChatBody, headers: Headers): ModelRequest {
  const messages = body.messages.map(({ role, content }) => ({
    role,
    text: typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("\n"),
  }));
  const latest = messages.findLastIndex((message) => message.role === "user");
  return {
    model: body.model,
    messages,
    toolNames: (body.tools ?? []).map((tool) => tool.function.name),
    prompt: messages[latest]?.text ?? "",
    toolResults: messages.slice(latest).flatMap((message) => (message.role === "tool" ? [message.text] : [])),
    headers,
    body,
  };
}

function asksForTitle({ toolNames, messages }: ModelRequest): boolean {
  return toolNames.length === 0 && /title/i.test(messages[0]?.text ?? "");
}

function stream(request: ModelRequest, reply: Exclude<Reply, Response>): Response {
  const delta = "text" in reply ? { content: reply.text } : { tool_calls: [toolCall(request, reply)] };
  const chunks = [
    { choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
    {
      choices: [{ index: 0, delta: {}, finish_reason: "text" in reply ? "stop" : "tool_calls" }],
      usage: { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 },
    },
  ];
  const events = chunks.map((chunk) => `data: ${JSON.stringify({ id: "reply", model: request.model, ...chunk })}\n\n`);
  return new Response(`${events.join("")}data: [DONE]\n\n`, { headers: { "content-type": "text/event-stream" } });
}

function toolCall(request: ModelRequest, reply: Exclude<Reply, Response | { text: string }>): unknown {
  // OpenCode 2 renamed `bash` to `shell`.
  const shellTool = request.toolNames.includes("bash") ? "bash" : "shell";
  const [name, input] =
    "shell" in reply ? [shellTool, { command: reply.shell, description: "Run a command" }] : [reply.tool, reply.input];
  const id = `call_${crypto.randomUUID()}`;
  return { index: 0, id, type: "function", function: { name, arguments: JSON.stringify(input) } };
}
