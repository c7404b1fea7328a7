// The handoff on OpenCode 1. The types describe only what we use of its plugin API.
import { Coordinator, type Prompt } from "../../handoff/coordinator.ts";
import { guarded } from "../../handoff/guard.ts";
import { MARKER } from "../../handoff/render.ts";
import { readSettings } from "../../handoff/settings.ts";

interface ModelRef {
  readonly providerID: string;
  readonly modelID: string;
}

interface Part {
  readonly id: string;
  readonly sessionID: string;
  readonly messageID: string;
  readonly type: string;
  readonly text?: string;
  /** Of a command that runs as a sub-task. */
  readonly prompt?: string;
  readonly synthetic?: boolean;
}

interface StoredMessage {
  readonly info: ModelRef & { id: string; role: string; summary?: unknown };
  parts: readonly Part[];
}

interface NewMessage {
  readonly message: { id: string; sessionID: string; agent: string; model: ModelRef };
  readonly parts: Part[];
}

interface Sessions {
  get(request: { path: { id: string } }): Promise<{ data?: { parentID?: string; directory: string } }>;
  messages(request: { path: { id: string }; query: { limit?: number } }): Promise<{ data?: StoredMessage[] }>;
}

interface Hooks {
  "chat.message"(input: unknown, output: NewMessage): Promise<void>;
  "experimental.chat.messages.transform"(input: unknown, output: { messages: StoredMessage[] }): Promise<void>;
  "tool.execute.before"(): Promise<void>;
  event(input: { event: { type: string; properties: { sessionID: string } } }): Promise<void>;
  dispose(): Promise<void>;
}

const RECENT_MESSAGES = 10;

export async function server({ client }: { client: { session: Sessions } }): Promise<Hooks> {
  const coordinator = new Coordinator(readSettings());
  const { recorder } = coordinator;
  return {
    async "chat.message"(_input, output) {
      const handoff = await guarded(async () => {
        const prompt = await describePrompt(client.session, output);
        return prompt && coordinator.onPrompt(prompt);
      });
      if (handoff) prepend(output, handoff);
    },
    "experimental.chat.messages.transform": (_input, { messages }) => guarded(async () => dropOldHandoffs(messages)),
    "tool.execute.before": () => guarded(() => recorder.filesRead()),
    async event({ event }) {
      if (event.type === "session.idle") recorder.finish(event.properties.sessionID);
    },
    // `opencode run` waits for this hook, and not for the idle event's.
    dispose: () => guarded(() => recorder.finishAll()),
  };
}

/** `undefined` in a sub-agent's session. */
async function describePrompt(sessions: Sessions, { message, parts }: NewMessage): Promise<Prompt | undefined> {
  const path = { id: message.sessionID };
  const { data: session } = await sessions.get({ path });
  if (!session || session.parentID) return undefined;

  const messages = async (limit?: number): Promise<StoredMessage[]> =>
    (await sessions.messages({ path, query: { limit } })).data ?? [];
  const reply = (await messages(RECENT_MESSAGES)).findLast(isReply) ?? (await messages()).findLast(isReply);
  return {
    sessionID: message.sessionID,
    messageID: message.id,
    directory: session.directory,
    agent: message.agent,
    model: nameOf(message.model),
    request: parts.flatMap((part) => (part.synthetic ? [] : (part.text ?? part.prompt ?? []))).join("\n"),
    lastReply: reply && { id: reply.info.id, model: nameOf(reply.info) },
    messageIDs: async () => (await messages()).map(({ info }) => info.id),
  };
}

/** Summaries, `!shell` lines and sub-task commands are stored as assistant messages too, under other models. */
function isReply({ info, parts }: StoredMessage): boolean {
  const isToolAlone = parts.length > 0 && parts.every(({ type }) => type === "tool");
  return info.role === "assistant" && !info.summary && !isToolAlone;
}

function prepend({ message, parts }: NewMessage, text: string): void {
  // Parts are ordered by id, and a prefix of the first id sorts just before it.
  const id = parts[0]?.id.slice(0, -1);
  if (id)
    parts.unshift({ id, sessionID: message.sessionID, messageID: message.id, type: "text", synthetic: true, text });
}

/** Edits one request, not the stored conversation. */
function dropOldHandoffs(messages: readonly StoredMessage[]): void {
  const isHandoff = ({ synthetic, text }: Part): boolean => synthetic === true && text?.startsWith(MARKER) === true;
  for (const message of messages.filter(({ parts }) => parts.some(isHandoff)).slice(0, -1)) {
    message.parts = message.parts.filter((part) => !isHandoff(part));
  }
}

function nameOf({ providerID, modelID }: ModelRef): string {
  return `${providerID}/${modelID}`;
}
