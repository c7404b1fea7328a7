// The turn log as data. It is a bare array, as local-code-opencode-plugin writes it, so each entry has the version.
import * as v from "valibot";
import { clipWords } from "./clip.ts";

export const TURN_FORMAT_VERSION = 1;

const FIRST_TURNS = 3;
const LATEST_TURNS = 7;
const MAX_CONVERSATIONS = 20;
const MAX_FOREIGN_TURNS = 50;
const MAX_REQUEST_LENGTH = 600;
const MAX_FILES = 30;
/** Turns and their files together. Each costs far more memory than the two bytes that it can be written in. */
const MAX_OBJECTS = 50_000;

const Text = v.nullish(v.string(), "");
const Count = v.pipe(v.number(), v.integer(), v.minValue(0));

// Loose, so that what a later version adds survives a save by this one.
const TurnSchema = v.looseObject({
  messageID: Text,
  model: Text,
  agent: Text,
  request: Text,
  diffStats: v.nullish(v.array(v.looseObject({ name: Text, path: Text, diffStat: Text })), []),
  createdAt: v.nullish(v.union([v.string(), v.number()]), ""),
  // The rest is ours; turns written by the npm plugin have none of it.
  formatVersion: v.optional(v.number()),
  sessionID: v.optional(v.string()),
  /** The position in its conversation, from 1. */
  number: v.optional(Count),
  omittedFiles: v.optional(Count),
  /** Why the list of files may be incomplete. */
  error: v.optional(v.string()),
});

const TurnLogSchema = v.pipe(v.string(), v.parseJson(), v.array(TurnSchema));

export type Turn = v.InferOutput<typeof TurnSchema>;
export type NumberedTurn = Turn & { readonly number: number };

export interface ConversationPoint {
  readonly sessionID: string | undefined;
  /** Claims the npm plugin's turns, which name their message but not their conversation. */
  hasMessage(messageID: string): boolean;
}

/** `undefined` when the text is not a turn log. */
export function parseTurns(text: string): Turn[] | undefined {
  if (text.split(/[[,]\s*\{/, MAX_OBJECTS + 1).length > MAX_OBJECTS) return undefined;
  const parsed = v.safeParse(TurnLogSchema, text.trim() || "[]");
  return parsed.success ? parsed.output : undefined;
}

export function formatTurns(turns: readonly Turn[]): string {
  return `${JSON.stringify(turns, null, 2)}\n`;
}

/** Adds a turn, or replaces the one with its message, and drops what no handoff would show. */
export function withTurn(turns: readonly Turn[], turn: Turn): Turn[] {
  const siblings = turns.filter(({ sessionID }) => sessionID === turn.sessionID);
  const earlier = siblings.find(({ messageID }) => messageID === turn.messageID);
  const numbered = { ...turn, number: earlier?.number ?? (siblings.at(-1)?.number ?? 0) + 1 };
  return bounded(earlier ? turns.with(turns.indexOf(earlier), numbered) : [...turns, numbered]);
}

/** The first three and latest seven turns of a conversation. Gaps in the numbers are the turns left out. */
export function turnsOf(turns: readonly Turn[], conversation: ConversationPoint): NumberedTurn[] {
  const foreign = turns.filter((turn) => turn.sessionID === undefined && conversation.hasMessage(turn.messageID));
  const own = turns.filter((turn) => turn.sessionID !== undefined && turn.sessionID === conversation.sessionID);
  return firstAndLatest([
    ...foreign.map((turn, index) => ({ ...turn, number: index + 1 })),
    ...own.map((turn, index) => ({ ...turn, number: foreign.length + (turn.number ?? index + 1) })),
  ]);
}

export function latestConversation(turns: readonly Turn[]): ConversationPoint {
  const sessionID = turns.at(-1)?.sessionID;
  return { sessionID, hasMessage: () => sessionID === undefined };
}

function firstAndLatest<T>(turns: readonly T[]): T[] {
  return turns.filter((_, index) => index < FIRST_TURNS || index >= turns.length - LATEST_TURNS);
}

function bounded(turns: readonly Turn[]): Turn[] {
  const newestFirst = [...new Set(turns.map(({ sessionID }) => sessionID).reverse())];
  const kept = newestFirst.slice(0, MAX_CONVERSATIONS).flatMap((id) => {
    const conversation = turns.filter(({ sessionID }) => sessionID === id);
    return id === undefined ? conversation.slice(-MAX_FOREIGN_TURNS) : firstAndLatest(conversation);
  });
  return turns.filter((turn) => kept.includes(turn)).map(shortened);
}

function shortened(turn: Turn): Turn {
  const excess = turn.diffStats.length - MAX_FILES;
  return {
    ...turn,
    request: clipWords(turn.request, MAX_REQUEST_LENGTH),
    ...(excess > 0 && { diffStats: turn.diffStats.slice(0, MAX_FILES), omittedFiles: excess }),
  };
}
