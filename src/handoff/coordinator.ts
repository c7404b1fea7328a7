import { gatherGitState, gatherHistory, type History, isAllClean } from "./gather.ts";
import { expiry } from "./guard.ts";
import { TurnRecorder, type TurnStart } from "./recorder.ts";
import { MARKER, renderHandoff } from "./render.ts";
import type { Settings } from "./settings.ts";
import type { ConversationPoint, Turn } from "./turns.ts";
import { findWorkspace, type Workspace } from "./workspace.ts";

/** A prompt in a top-level conversation, on its way to `model`. */
export interface Prompt extends TurnStart {
  readonly directory: string;
  /** The latest answer in the conversation, or the summary that has replaced it. */
  readonly lastReply?: { readonly id: string; readonly model: string; readonly isSummary?: boolean };
  messageIDs(): Promise<readonly string[]>;
}

/** The longest that git may hold up a prompt. */
const GIT_TIMEOUT_MS = 3000;

// `opencode run` puts quotes round an argument that has a space.
const MODEL_COMMAND = /^"?\/model\s+([^\s/]+\/[^\s"]+)"?$/;

// Shared by every copy of the plugin in the process, of whatever version: a global and a project one both load.
const CLAIMED_PROMPTS = Symbol.for("patchlab.handoff.claimed-prompts");
const shared = globalThis as { [CLAIMED_PROMPTS]?: Set<string> };

/** Decides, for either OpenCode, which prompts are turns and which get a handoff. */
export class Coordinator {
  readonly recorder: TurnRecorder;
  private readonly lastSwitch = new Map<string, string>();

  constructor(private readonly settings: Settings) {
    this.recorder = new TurnRecorder(settings);
  }

  /** Starts recording the turn, and returns the handoff to put before the prompt, if one is due. */
  async onPrompt(prompt: Prompt): Promise<string | undefined> {
    const { sessionID, messageID, model, agent } = prompt;
    const request = prompt.request.trim();
    if (!claim(`${sessionID} ${messageID}`) || request.startsWith(MARKER)) return undefined;
    const deadline = AbortSignal.timeout(GIT_TIMEOUT_MS);
    const workspace = await findWorkspace(prompt.directory, deadline);
    if (!workspace) return undefined;

    const requestedModel = MODEL_COMMAND.exec(request)?.[1];
    const isTurn = request !== "" && requestedModel === undefined;
    if (isTurn) this.recorder.finish(sessionID);
    const handoff = await this.handoffFor(prompt, requestedModel, workspace, deadline);
    if (isTurn) this.recorder.start(workspace, { sessionID, messageID, model, agent, request });
    return handoff;
  }

  private async handoffFor(
    prompt: Prompt,
    requestedModel: string | undefined,
    workspace: Workspace,
    deadline: AbortSignal,
  ): Promise<string | undefined> {
    const { lastReply, model: nextModel } = prompt;
    const readHistory = async (): Promise<History> => {
      await Promise.race([this.recorder.saved(), expiry(deadline)]);
      return gatherHistory(workspace, this.settings, deadline, (turns) => conversationOf(prompt, turns));
    };
    // The new model may have written the summary, so there the turn log knows better who did the work.
    const beforeSummary = lastReply?.isSummary ? (await readHistory()).turnLog.at(-1)?.model : undefined;
    const previousModel = beforeSummary ?? lastReply?.model ?? nextModel;
    const isSwitch = previousModel !== nextModel && this.noteSwitch(prompt);
    if (!isSwitch && requestedModel === undefined) return undefined;

    const [state, history] = await Promise.all([gatherGitState(workspace, this.settings, deadline), readHistory()]);
    if (isAllClean(state)) return undefined;
    return renderHandoff({ previousModel, nextModel, requestedModel, ...state, ...history }, this.settings.maxBytes);
  }

  /** False when an earlier prompt, still unanswered, has made the same switch. */
  private noteSwitch({ sessionID, lastReply, model }: Prompt): boolean {
    const change = `${lastReply?.id} ${model}`;
    const isNew = this.lastSwitch.get(sessionID) !== change;
    this.lastSwitch.set(sessionID, change);
    return isNew;
  }
}

function claim(prompt: string): boolean {
  shared[CLAIMED_PROMPTS] ??= new Set();
  const isFree = !shared[CLAIMED_PROMPTS].has(prompt);
  shared[CLAIMED_PROMPTS].add(prompt);
  return isFree;
}

async function conversationOf(prompt: Prompt, turns: readonly Turn[]): Promise<ConversationPoint> {
  // Listing a long conversation is slow, and only the npm plugin's turns need it.
  const messageIDs = turns.some(({ sessionID }) => sessionID === undefined) ? await prompt.messageIDs() : [];
  return { sessionID: prompt.sessionID, hasMessage: (id) => messageIDs.includes(id) };
}
