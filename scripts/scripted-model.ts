// A model server on loopback whose replies come from a script, for the tests and the demo.
// It speaks OpenAI's chat completions and Responses, Anthropic Messages and Gemini, and tells them by the path.

import { anthropic } from "./protocols/anthropic.ts";
import { chat } from "./protocols/chat.ts";
import { gemini } from "./protocols/gemini.ts";
import type { Answer, ChatMessage, Protocol, ToolCall } from "./protocols/protocol.ts";
import { responses } from "./protocols/responses.ts";

const PROTOCOLS: readonly Protocol[] = [chat, responses, anthropic, gemini];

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

export function startScriptedModel(script: Script, port = 0): ScriptedModel {
  const requests: ModelRequest[] = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port,
    idleTimeout: 0,
    async fetch(incoming) {
      const { pathname } = new URL(incoming.url);
      const protocol = PROTOCOLS.find(({ path }) => incoming.method === "POST" && path.test(pathname));
      if (!protocol) return Response.json({ data: [], models: [] });
      const request = await readRequest(protocol, incoming);
      if (asksForTitle(request)) return stream(protocol, request, { text: "Scripted session" });
      requests.push(request);
      const reply = await script(request);
      return reply instanceof Response ? reply : stream(protocol, request, toAnswer(request, reply));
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

async function readRequest(protocol: Protocol, incoming: Request): Promise<ModelRequest> {
  const { headers, url } = incoming;
  const bytes = await incoming.bytes();
  const isPacked = headers.get("content-encoding") === "zstd";
  const body = JSON.parse(new TextDecoder().decode(isPacked ? Bun.zstdDecompressSync(bytes) : bytes));
  const { messages, toolNames } = protocol.read(body);
  const latest = messages.findLastIndex((message) => message.role === "user");
  return {
    model: protocol.path.exec(new URL(url).pathname)?.groups?.model ?? body.model,
    messages,
    toolNames,
    prompt: messages[latest]?.text ?? "",
    toolResults: messages.slice(latest).flatMap((message) => (message.role === "tool" ? [message.text] : [])),
    headers,
    body,
  };
}

function asksForTitle({ toolNames, messages }: ModelRequest): boolean {
  return toolNames.length === 0 && /title/i.test(messages[0]?.text ?? "");
}

function stream(protocol: Protocol, { model }: ModelRequest, answer: Answer): Response {
  const frames = protocol.events(answer, model).map((event) => {
    const name = "type" in event ? `event: ${event.type}\n` : "";
    return `${name}data: ${JSON.stringify(event)}\n\n`;
  });
  return new Response(frames.join("") + (protocol.ending ?? ""), { headers: { "content-type": "text/event-stream" } });
}

function toAnswer({ toolNames }: ModelRequest, reply: Exclude<Reply, Response>): Answer {
  if ("text" in reply) return reply;
  const id = `call_${crypto.randomUUID()}`;
  if ("tool" in reply) return { id, name: reply.tool, input: reply.input };
  const calls = shellCalls(reply.shell);
  const name = Object.keys(calls).find((known) => toolNames.includes(known)) ?? "shell";
  return { id, name, input: calls[name] ?? {} };
}

/** By the name that each agent has for its shell. */
function shellCalls(command: string): Record<string, ToolCall["input"]> {
  const input = { command, description: "Run a command" };
  return {
    bash: input,
    shell: input,
    Bash: input,
    run_shell_command: input,
    exec_command: { cmd: command },
    exec: `text((await tools.exec_command(${JSON.stringify({ cmd: command })})).output)`,
  };
}
