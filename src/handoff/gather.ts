import { messageOf } from "../support/errors.ts";
import { isClean, type RepositoryState, readRepositoryState } from "./repository-state.ts";
import type { Settings } from "./settings.ts";
import { locateTurnLog, readTurns } from "./turn-log.ts";
import { type ConversationPoint, type NumberedTurn, type Turn, turnsOf } from "./turns.ts";
import type { Workspace } from "./workspace.ts";

export interface GitState {
  readonly repoStates: readonly RepositoryState[];
  readonly unreadRepositories?: number;
}

export interface History {
  readonly turnLog: readonly NumberedTurn[];
  readonly turnLogError?: string;
}

export async function gatherGitState(
  workspace: Workspace,
  settings: Settings,
  deadline: AbortSignal,
): Promise<GitState> {
  const { repositories, unreadRepositories } = workspace;
  const reading = repositories.map((repository) => readRepositoryState(repository, { ...settings, deadline }));
  return { repoStates: await Promise.all(reading), ...(unreadRepositories > 0 && { unreadRepositories }) };
}

export function isAllClean({ repoStates, unreadRepositories }: GitState): boolean {
  return repoStates.every(isClean) && !unreadRepositories;
}

/** Never rejects: a handoff without its turns is still worth having. */
export async function gatherHistory(
  workspace: Workspace,
  settings: Settings,
  deadline: AbortSignal,
  pickConversation: (turns: readonly Turn[]) => ConversationPoint | Promise<ConversationPoint>,
): Promise<History> {
  try {
    const log = await locateTurnLog(workspace.root, deadline, settings.turnLogPath);
    const turns = await readTurns(log);
    if (!turns) return { turnLog: [], turnLogError: `${log.path} is damaged` };
    return { turnLog: turnsOf(turns, await pickConversation(turns)) };
  } catch (error) {
    return { turnLog: [], turnLogError: messageOf(error) };
  }
}
