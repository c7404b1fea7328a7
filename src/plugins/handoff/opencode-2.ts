// The handoff on OpenCode 2. The types describe only what we use of its plugin API.
import { Coordinator, type Prompt } from "../../handoff/coordinator.ts";
import { guarded, reportFailure } from "../../handoff/guard.ts";
import type { TurnRecorder } from "../../handoff/recorder.ts";
import { MARKER } from "../../handoff/render.ts";
import { readSettings } from "../../handoff/settings.ts";

interface ModelRef {
  readonly providerID: string;
  readonly id: string;
}

interface Session {
  readonly parentID?: string;
  readonly agent?: string;
  readonly model?: ModelRef;
  readonly location: { readonly directory: string };
}

interface Message {
  readonly id: string;
  readonly type: string;
  readonly model?: ModelRef;
}

interface PromptEvent {
  readonly sessionID: string;
  readonly messageID: string;
  readonly prompt: { readonly text: string };
}

interface ModelRequest {
  readonly sessionID: string;
  messages: readonly { readonly id?: string; readonly content: readonly { readonly text?: string }[] }[];
}

interface Context {
  readonly session: {
    hook(name: "prompt", handler: (event: PromptEvent) => Promise<void>): Promise<unknown>;
    hook(name: "context", handler: (request: ModelRequest) => Promise<void>): Promise<unknown>;
    get(request: { sessionID: string }): Promise<Session>;
    context(request: { sessionID: string }): Promise<Message[]>;
    synthetic(message: { sessionID: string; text: string } & typeof HANDOFF): Promise<unknown>;
  };
  readonly tool: { hook(name: "execute.before", handler: () => Promise<void>): Promise<unknown> };
  readonly agent: { list(): Promise<{ data: { id: string; model?: ModelRef }[] }> };
  readonly model: { default(): Promise<{ data?: ModelRef }> };
  readonly event: {
    subscribe(options: { signal: AbortSignal }): AsyncIterable<{ type: string; data: { sessionID: string } }>;
  };
}

/** The TUI shows only the description, and `resume: false` saves a model call. */
const HANDOFF = { description: "Model handoff", resume: false } as const;
const TURN_ENDED = /^session\.execution\.(succeeded|failed|interrupted)$/;

export async function setup(context: Context | { session?: undefined }): Promise<(() => Promise<void>) | undefined> {
  // OpenCode 1 calls this too, with no sessions.
  if (!context.session) return undefined;
  const coordinator = new Coordinator(readSettings());
  const { recorder } = coordinator;

  await context.session.hook("prompt", async (event) => {
    const text = await guarded(async () => {
      const prompt = await describePrompt(context, event);
      return prompt && coordinator.onPrompt(prompt);
    });
    if (text) await guarded(() => context.session.synthetic({ sessionID: event.sessionID, text, ...HANDOFF }));
  });
  await context.session.hook("context", (request) => guarded(() => dropOldHandoffs(context, request)));
  await context.tool.hook("execute.before", () => guarded(() => recorder.filesRead()));

  const subscription = new AbortController();
  finishTurns(context, recorder, subscription.signal).catch(reportFailure);
  return async () => {
    subscription.abort();
    await guarded(() => recorder.finishAll());
  };
}

async function finishTurns(context: Context, recorder: TurnRecorder, signal: AbortSignal): Promise<void> {
  for await (const { type, data } of context.event.subscribe({ signal })) {
    if (TURN_ENDED.test(type)) recorder.finish(data.sessionID);
  }
}

/** `undefined` in a sub-agent's session. */
async function describePrompt(context: Context, event: PromptEvent): Promise<Prompt | undefined> {
  const { sessionID, messageID } = event;
  const session = await context.session.get({ sessionID });
  if (session.parentID) return undefined;

  // A session names its agent and model only once they were chosen. The default agent is listed first.
  const { data: agents } = await context.agent.list();
  const agent = session.agent ? agents.find(({ id }) => id === session.agent) : agents[0];
  const model = session.model ?? agent?.model ?? (await context.model.default()).data;
  if (!model) return undefined;

  const messages = await context.session.context({ sessionID });
  const latest = (wanted: string): Message | undefined => messages.findLast(({ type }) => type === wanted);
  const reply = latest("assistant") ?? latest("compaction");
  return {
    sessionID,
    messageID,
    directory: session.location.directory,
    agent: agent?.id ?? "",
    model: nameOf(model),
    request: event.prompt.text,
    lastReply: reply?.model && { id: reply.id, model: nameOf(reply.model), isSummary: reply.type === "compaction" },
    messageIDs: async () => messages.map(({ id }) => id),
  };
}

/** Edits one request, not the stored conversation. */
async function dropOldHandoffs(context: Context, request: ModelRequest): Promise<void> {
  const marked = request.messages.filter(({ content }) => content[0]?.text?.startsWith(MARKER));
  if (marked.length < 2) return;
  // Only the stored message tells our handoff from one that the user pasted.
  const stored = await context.session.context({ sessionID: request.sessionID });
  const old = marked.filter(({ id }) => stored.find((message) => message.id === id)?.type === "synthetic").slice(0, -1);
  request.messages = request.messages.filter((message) => !old.includes(message));
}

function nameOf({ providerID, id }: ModelRef): string {
  return `${providerID}/${id}`;
}
