// An agent's conversation files: saved for a rebuilt container, and read for what they say.

import { rename } from "node:fs/promises";
import * as v from "valibot";
import type { Fingerprint } from "../../support/fingerprints.ts";
import { findCredentials } from "../../support/fingerprints.ts";
import { type Runner, shellScript } from "../../support/runner.ts";
import { atMost, readLines, saveStream } from "../../support/streams.ts";
import type { SaveRequest } from "../../tools/tool.ts";
import type { Transcript, TurnEvent } from "../../tools/turn.ts";
import type { ConversationFiles, Fact } from "./agent.ts";
import { isConversationId, parseRow } from "./rows.ts";

const MOST_FILES = 20;
const MOST_READ_BYTES = 256 * 1024 ** 2;
const MOST_ENTRIES = 20_000;
const MOST_KEPT_CHARACTERS = 16 * 1024 ** 2;

const LIST = `cd && [ -d "$1" ] || exit 0
cd "$1" && find . -type f -name '*.jsonl' -exec stat -c '%Y %n' {} +`;
const READ = `cd && head -c ${MOST_READ_BYTES} <"$1" | grep -aE -- "$2" || true`;
const READ_BY_ID = `cd && set -- "$(find "$1" -type f -name "*$3*.jsonl" | head -n 1)" "$2" && ${READ}`;
// Gemini CLI downloads programs into the same folder. GNU tar exits with 1 when a file has changed meanwhile.
const PACK = 'cd && mkdir -p "$1" && { tar -cf - --exclude="$1/bin" -- "$1" || [ $? = 1 ]; }';

const Timed = v.object({ timestamp: v.string() });

interface TimedFact {
  readonly fact: Fact;
  readonly atMs: number;
}

export async function saveConversations(
  container: Runner,
  files: ConversationFiles,
  { tarPath, fingerprints }: SaveRequest,
): Promise<void> {
  await container.pipe(shellScript(PACK, files.folder), {}, (tar) =>
    saveStream(`${tarPath}.new`, tar.pipeThrough(masking(fingerprints)), "The conversation"),
  );
  await rename(`${tarPath}.new`, tarPath);
}

/** The id of the one that was used last. */
export async function findConversation(
  container: Runner,
  files: ConversationFiles,
  since: Date,
): Promise<string | undefined> {
  for (const path of await listUsedSince(container, files, since)) {
    const facts = await readFacts(container, files, reading(path, files), ({ fact }) => isAboutFile(fact));
    // An agent cannot resume a conversation in which nothing was asked.
    if (!facts.some(({ fact }) => fact.kind === "prompt")) continue;
    const id = facts.map(({ fact }) => fact).find((fact) => fact.kind === "conversation")?.id;
    if (id && isConversationId(id)) return id;
  }
  return undefined;
}

export async function readTranscript(container: Runner, files: ConversationFiles, since: Date): Promise<Transcript> {
  const isWanted = ({ fact, atMs }: TimedFact): boolean =>
    fact.kind === "title" || (isEntry(fact) && atMs >= since.getTime());
  const all: TimedFact[] = [];
  const room = { entries: MOST_ENTRIES, characters: MOST_KEPT_CHARACTERS };
  const paths = await listUsedSince(container, files, since);
  for (const path of [...paths.toReversed(), ...(files.index ? [files.index] : [])])
    all.push(...(await readFacts(container, files, reading(path, files), isWanted, room)));
  const titles = all.map(({ fact }) => fact).filter((fact) => fact.kind === "title");
  return {
    title: titles.findLast(({ conversation = "" }) => paths.some((path) => path.includes(conversation)))?.text,
    entries: all
      .toSorted((a, b) => a.atMs - b.atMs)
      .map(({ fact }) => fact)
      .filter(isEntry),
  };
}

/** The model and the usage since a conversation's latest prompt. */
export async function readLastTurn(container: Runner, files: ConversationFiles, id: string): Promise<TurnEvent[]> {
  const isWanted = ({ fact }: TimedFact): boolean => ["prompt", "model", "usage"].includes(fact.kind);
  const facts = (
    await readFacts(container, files, shellScript(READ_BY_ID, files.folder, files.wantedLines, id), isWanted)
  ).map(({ fact }) => fact);
  const model = facts.findLast((fact) => fact.kind === "model");
  const turn = facts.slice(facts.findLastIndex(({ kind }) => kind === "prompt") + 1);
  return [...(model ? [model] : []), ...turn.filter((fact) => fact.kind === "usage")];
}

/** Overwrites each credential in a stream with as many asterisks, so that the sizes in a tar still hold. */
export function masking(fingerprints: readonly Fingerprint[]): TransformStream<Uint8Array, Uint8Array> {
  const overlap = Math.max(0, ...fingerprints.map(({ length }) => length - 1));
  // The longest goes first, as one credential may be a part of another.
  const longestFirst = fingerprints.toSorted((a, b) => b.length - a.length);
  const mask = (bytes: Buffer, upTo: number): void => {
    for (const credential of findCredentials(bytes, longestFirst).map((text) => Buffer.from(text))) {
      for (let at = bytes.indexOf(credential); at !== -1 && at < upTo; at = bytes.indexOf(credential, at + 1))
        bytes.fill("*", at, at + credential.length);
    }
  };
  let held = Buffer.alloc(0);
  return new TransformStream({
    transform(chunk, controller) {
      const bytes = Buffer.concat([held, chunk]);
      const settled = Math.max(0, bytes.length - overlap);
      mask(bytes, settled);
      held = bytes.subarray(settled);
      controller.enqueue(bytes.subarray(0, settled));
    },
    flush(controller) {
      mask(held, held.length);
      controller.enqueue(held);
    },
  });
}

/** From the container's home, the latest first. */
async function listUsedSince(container: Runner, files: ConversationFiles, since: Date): Promise<string[]> {
  return (await container.lines(shellScript(LIST, files.folder)))
    .map((line) => /^(\d+) \.\/(.*)$/.exec(line) ?? [])
    .map(([, seconds, path = ""]) => ({ seconds: Number(seconds), path }))
    .filter(({ seconds, path }) => files.path.test(path) && seconds >= Math.floor(since.getTime() / 1000))
    .sort((a, b) => b.seconds - a.seconds || b.path.localeCompare(a.path))
    .slice(0, MOST_FILES)
    .map(({ path }) => `${files.folder}/${path}`);
}

function reading(path: string, { wantedLines }: ConversationFiles): string[] {
  return shellScript(READ, path, wantedLines);
}

/** Nothing for a sub-agent's file. Once `room` is used up, the rest is dropped. */
async function readFacts(
  container: Runner,
  files: ConversationFiles,
  command: readonly string[],
  isWanted: (timed: TimedFact) => boolean,
  room = { entries: MOST_ENTRIES, characters: MOST_KEPT_CHARACTERS },
): Promise<TimedFact[]> {
  const readRow = files.reader();
  const facts: TimedFact[] = [];
  let isDelegated = false;
  let atMs = 0;
  await container.pipe(command, {}, async (stream) => {
    for await (const line of readLines(atMost(stream, MOST_READ_BYTES + 1, "The conversation"))) {
      const row = parseRow(line);
      // A file's own order holds, whatever its times say.
      if (v.is(Timed, row)) atMs = Math.max(atMs, Date.parse(row.timestamp) || 0);
      for (const fact of readRow(row)) {
        isDelegated ||= fact.kind === "delegated";
        if (room.entries <= 0 || room.characters <= 0 || !isWanted({ fact, atMs })) continue;
        room.entries--;
        room.characters -= JSON.stringify(fact).length;
        facts.push({ fact, atMs });
      }
    }
  });
  return isDelegated ? [] : facts;
}

function isEntry(fact: Fact): fact is Transcript["entries"][number] {
  return ["prompt", "text", "action", "usage"].includes(fact.kind);
}

function isAboutFile({ kind }: Fact): boolean {
  return kind === "conversation" || kind === "prompt";
}
