// A batch's tasks as the user wrote them: Markdown files, or the lines of a list.

import { statSync } from "node:fs";
import { basename, extname, join } from "node:path";
import * as v from "valibot";
import { COULD_BE_ID, isValidName } from "../../sandbox/state/names.ts";
import { UsageError } from "../../support/errors.ts";
import { decodeUtf8, readBytes } from "../../support/files.ts";
import { contentHash } from "../../support/hash.ts";
import { mapping, parseYaml } from "../../support/yaml.ts";

const MOST_TASKS = 10_000;
const LONGEST_NAME = 64;

const Text = v.pipe(v.string(), v.trim(), v.nonEmpty("it is empty"));
const Settings = mapping({
  verify: v.optional(Text),
  model: v.optional(Text),
  tool: v.optional(Text),
  escalate: v.optional(
    v.union(
      [
        Text,
        v.pipe(
          v.array(Text),
          v.transform((names) => names.join(",")),
        ),
      ],
      "expected a list",
    ),
  ),
});
export type TaskSettings = v.InferOutput<typeof Settings>;

export interface WrittenTask {
  readonly name: string;
  /** For messages: a file, or a file and a line. */
  readonly origin: string;
  readonly settings: TaskSettings;
  /** A file's prompt, or a list's line. */
  readonly text: string;
}

export async function readTaskFiles(paths: readonly string[]): Promise<WrittenTask[]> {
  requireFewEnough(paths.length);
  const tasks: WrittenTask[] = [];
  for (const path of paths) tasks.push(parseTaskFile(path, await readUserText(path)));
  return withDistinctNames(tasks, "would both be named");
}

export function parseTaskFile(path: string, text: string): WrittenTask {
  const [whole, yaml] = /^\s*---[ \t]*(\n(?:.*?\n)??)---[ \t]*(?:\n|$)/s.exec(text) ?? [];
  if (!whole && /^\s*---[ \t]*\n[\w-]+:/.test(text))
    throw new UsageError(`${path}: its front matter has no closing ---`);
  const settings = parseYaml(Settings, yaml ?? "", path);
  const prompt = text.slice(whole?.length).trim();
  if (!prompt) throw new UsageError(`${path} has no prompt`);
  if (settings.model && settings.escalate)
    throw new UsageError(`${path} sets both model and escalate`, "Put that model first in the list");
  return { name: nameFor(basename(path, extname(path))), origin: path, settings, text: prompt };
}

export async function readTaskList(path: string): Promise<WrittenTask[]> {
  return parseTaskList(path, await readUserText(path));
}

export function parseTaskList(path: string, text: string): WrittenTask[] {
  const lines = text.split("\n").map((line, index) => ({ text: line.trim(), origin: `${path}:${index + 1}` }));
  const tasks = lines.filter(({ text }) => text).map((line) => ({ ...line, name: nameFor(line.text), settings: {} }));
  if (tasks.length === 0) throw new UsageError(`${path} has no lines`);
  requireFewEnough(tasks.length);
  const alike = Map.groupBy(tasks, ({ name }) => name);
  // By the line and not its place, so that a list can be reordered and still carry on.
  const named = tasks.map((task) =>
    alike.get(task.name)?.length === 1 ? task : { ...task, name: withHash(task.name, task.text) },
  );
  return withDistinctNames(named, "are the same task,");
}

function nameFor(text: string): string {
  const name = text
    .normalize()
    .replace(/[^\p{L}\p{M}\p{N}._-]+/gu, "-")
    .replace(/^[\p{M}.-]+|-+$/gu, "");
  if (COULD_BE_ID.test(name)) return `task-${name}`;
  return isValidName(name) ? name : withHash(name, text);
}

/** The end of a path says the most. */
function withHash(name: string, text: string): string {
  const hash = contentHash(text).slice(0, 6);
  const end = [...name]
    .slice(-(LONGEST_NAME - hash.length - 1))
    .join("")
    .replace(/^[\p{M}.-]+/u, "");
  return `${end || "task"}-${hash}`;
}

function withDistinctNames(tasks: WrittenTask[], problem: string): WrittenTask[] {
  for (const [name, [first, second]] of Map.groupBy(tasks, (task) => task.name))
    if (first && second) throw new UsageError(`${first.origin} and ${second.origin} ${problem} ${name}`);
  return tasks;
}

function requireFewEnough(count: number): void {
  if (count > MOST_TASKS) throw new UsageError(`A batch takes at most ${MOST_TASKS} tasks, and this one has ${count}`);
}

async function readUserText(path: string): Promise<string> {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory())
    throw new UsageError(`${path} is a folder`, `Name its files, as in: ${join(path, "*.md")}`);
  const bytes = await readBytes(path);
  if (!bytes) throw new UsageError(`There is no file ${path}`);
  return decodeUtf8(bytes, path).replace(/\r\n?/g, "\n");
}
