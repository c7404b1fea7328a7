// A built-in tool that does what the test's script says. `SCRIPTED_API_KEY` is its credential.
// A model named `port-1234/any` needs that port of the host, as a local model does.
// `~/.scripted/login` stands for a login that it has renewed.
// With `SCRIPTED_PROVIDER`, the proxy counts what its commands ask of that server, at `$PROVIDER`.

import { BUILT_IN_TOOLS } from "../../../src/adapters/registry.ts";
import { FileSet } from "../../../src/support/file-set.ts";
import type { Runner } from "../../../src/support/runner.ts";
import { shellScript } from "../../../src/support/runner.ts";
import type { ModelServer } from "../../../src/tools/network.ts";
import { NO_NETWORK_NEEDS } from "../../../src/tools/network.ts";
import type { BuiltInTool } from "../../../src/tools/registry.ts";
import type { ToolSession } from "../../../src/tools/session.ts";
import { type Conversation, ModelUnavailableError, type PrepareRequest, type Tool } from "../../../src/tools/tool.ts";
import type { TurnEvent, TurnRequest } from "../../../src/tools/turn.ts";
import { type ModelRequest, type Prices, type Reply, TOKENS_PER_REQUEST } from "./model.ts";

const READ_CONVERSATION = 'cat ~/.scripted/"$1" 2>/dev/null || true';
const WRITE_CONVERSATION = 'mkdir -p ~/.scripted && cd ~/.scripted && cat >"$1" && cp "$1" latest';
const STOPPED = 143;

interface StoredConversation extends Conversation {
  readonly model: string;
  readonly prompts: readonly string[];
}

const tool: Tool = {
  name: "scripted",
  version: "1",
  capabilities: { takesPrompt: true, takesProse: true, choosesModel: true, reportsUsage: true, canBeMetered: true },
  defaultBaseImage: "local",
  image: {
    title: "Scripted",
    contentKey: "scripted",
    user: "patchlab",
    home: "/home/patchlab",
    async *installations() {},
  },
  prepare,
  async returnLogins(container, folder) {
    await Bun.write(`${folder}/login`, await container.text(shellScript(READ_CONVERSATION, "login")));
  },
  async saveState(container, { tarPath }) {
    const latest = await readConversation(container, "latest");
    if (!latest) return undefined;
    await Bun.write(tarPath, await container.bytes(["tar", "-cf", "-", ".scripted"]));
    return { id: latest.id, agent: latest.agent, model: latest.model };
  },
};

export const SCRIPTED_TOOL: BuiltInTool = {
  name: tool.name,
  displayName: "Scripted",
  findPinningFlag: (passthrough) => passthrough.find((word) => word.startsWith("--model")),
  findRules: BUILT_IN_TOOLS[0].findRules,
  load: async () => tool,
};

async function prepare({ launch, keys, conversation }: PrepareRequest): Promise<ToolSession> {
  const prices = await callModels<Prices>();
  const model = launch.model ?? conversation?.model ?? Object.keys(prices)[0] ?? "";
  if (launch.mode !== "none" && !(model in prices))
    throw new ModelUnavailableError(`The model ${model} is not available`);
  const port = Number(/^port-(\d+)\//.exec(model)?.[1]);
  const { SCRIPTED_API_KEY, SCRIPTED_PROVIDER: origin } = process.env;
  const held: Record<string, string> = SCRIPTED_API_KEY ? { SCRIPTED_API_KEY } : {};
  const environment = keys === "copy" ? held : {};
  return {
    needs: {
      ...NO_NETWORK_NEEDS,
      hostPorts: port ? [{ host: "127.0.0.1", port, servesModel: model }] : [],
      modelServers: origin ? [modelServer(origin)] : [],
      isMetered: origin !== undefined,
    },
    credentials: Object.values(environment),
    leftOut: keys === "copy" ? [] : Object.keys(held),
    delivery: async (network) => ({
      files: new FileSet().set(".config/scripted", { content: model }),
      replaces: [],
      environment: origin ? { ...environment, PROVIDER: network.standIn(origin) ?? "" } : environment,
    }),
    async activate() {},
    interactiveCommand: async () => ["sh", ...launch.passthrough],
    async *turn(sandbox, request) {
      const id = request.conversation ?? conversation?.id ?? crypto.randomUUID();
      const chosen = { model: request.model ?? model, agent: request.agent ?? launch.agent ?? conversation?.agent };
      const history = (await readConversation(sandbox, id))?.prompts ?? [];
      const stored: StoredConversation = { id, ...chosen, prompts: [...history, request.prompt] };
      await sandbox.text(shellScript(WRITE_CONVERSATION, id), { input: JSON.stringify(stored) });
      yield { kind: "conversation", id };
      const first = { ...chosen, prompt: request.prompt, files: request.files, history, toolResults: [] };
      yield { kind: "exit", code: yield* work(sandbox, first, request, prices) };
    },
  };
}

function modelServer(origin: string): ModelServer {
  const keys = [{ placeholder: "placeholder", value: process.env.SCRIPTED_API_KEY ?? "key", headers: ["x-api-key"] }];
  return { origin, basePaths: [], keys, pricing: { providers: ["anthropic"] } };
}

/** Returns the exit code. */
async function* work(
  sandbox: Runner,
  first: ModelRequest,
  { allowance }: TurnRequest,
  prices: Prices,
): AsyncGenerator<TurnEvent, number> {
  const unpriced = [first.model, ...(allowance?.laterModels ?? [])].find((model) => prices[model] === null);
  if (allowance?.cost !== undefined && unpriced) {
    yield { kind: "unpriced", model: unpriced };
    return 1;
  }
  const price = prices[first.model] ?? null;
  const cost = price === null ? null : (price * TOKENS_PER_REQUEST) / 1e6;

  // The loop runs on the host. This stands for it inside, where patchlab stops an agent.
  const agent = sandbox.start(["sleep", "600"]);
  await using ending = new AsyncDisposableStack();
  ending.defer(async () => {
    agent.kill();
    await agent.exited;
  });
  const stop = new AbortController();
  const stopped = agent.exited.then(() => stop.abort());
  const toolResults: string[] = [];
  for (let paid = 0; !stop.signal.aborted; ) {
    if (
      paid * TOKENS_PER_REQUEST >= (allowance?.tokens ?? Infinity) ||
      paid * (cost ?? 0) >= (allowance?.cost ?? Infinity)
    ) {
      yield { kind: "capped" };
      return 1;
    }
    const reply = await callModels<Reply>({ ...first, toolResults }, stop.signal).catch((error) => {
      if (!stop.signal.aborted) throw error;
    });
    if (!reply) break;
    if ("error" in reply) {
      if (reply.status) yield { kind: "rejected", status: reply.status, retryAfterMs: reply.retryAfterMs };
      yield { kind: "error", message: reply.error, lacksModel: reply.lacksModel };
      return reply.exitCode ?? 1;
    }
    if ("retry" in reply) {
      yield { kind: "retry", message: reply.retry, delayMs: reply.delayMs };
      await Promise.race([stopped, new Promise((resolve) => setTimeout(resolve, reply.delayMs).unref())]);
      continue;
    }
    paid++;
    yield { kind: "usage", tokens: TOKENS_PER_REQUEST, cost };
    if ("text" in reply) {
      if (reply.text) yield { kind: "text", text: reply.text.trim() };
      return 0;
    }
    const { stdout, stderr, exitCode } = await sandbox.attempt(["sh", "-c", reply.shell]);
    toolResults.push(`${stdout}${stderr}`);
    yield { kind: "action", summary: reply.shell, hasFailed: exitCode !== 0, exitCode };
  }
  return STOPPED;
}

async function readConversation(container: Runner, id: string): Promise<StoredConversation | undefined> {
  const text = await container.text(shellScript(READ_CONVERSATION, id));
  return text ? JSON.parse(text) : undefined;
}

async function callModels<T>(request?: ModelRequest, signal?: AbortSignal): Promise<T> {
  const options = request && { method: "POST", body: JSON.stringify(request), signal };
  return (await fetch(process.env.SCRIPTED_MODELS ?? "", options)).json() as Promise<T>;
}
