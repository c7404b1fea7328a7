import { existsSync, realpathSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import { isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { PatchlabError } from "./errors.ts";
import { readSettingsText, unlessMissing } from "./files.ts";
import { describeMismatch } from "./mismatch.ts";
import { nearest } from "./nearest.ts";

/** A mapping whose unknown keys are errors that name the nearest valid one. */
export function mapping<const Entries extends v.ObjectEntries>(
  entries: Entries,
): v.StrictObjectSchema<Entries, v.ErrorMessage<v.StrictObjectIssue>> {
  return v.strictObject(entries, (issue) => {
    if (issue.expected === "Object") return `expected keys and values, but got ${issue.received}`;
    if (issue.expected !== "never") return "this key is required";
    const keys = Object.keys(entries);
    const meant = nearest(String(issue.input), keys);
    return meant
      ? `unknown key; the nearest valid one is ${meant}`
      : `unknown key; the valid ones are ${keys.join(", ")}`;
  });
}

/** In the order of their names. */
export async function listYamlFiles(folder: string): Promise<string[]> {
  const names = (await unlessMissing(readdir(folder))) ?? [];
  return names
    .filter((name) => /\.ya?ml$/.test(name))
    .sort()
    .map((name) => join(folder, name));
}

/** `stem` with the ending that the user has given it, or with `.yaml` when there is no such file. */
export function yamlPath(stem: string): string {
  const [long, short] = [`${stem}.yaml`, `${stem}.yml`];
  if (!existsSync(short)) return long;
  if (!existsSync(long)) return short;
  if (realpathSync(long) === realpathSync(short)) return long;
  throw new PatchlabError(`Both ${long} and ${short} exist`, {
    hints: ["Move their settings into one of them, and remove the other"],
  });
}

export async function readYaml<T>(schema: v.GenericSchema<unknown, T>, path: string): Promise<T> {
  return parseYaml(schema, await readYamlText(path), path);
}

/** Empty for a file that does not exist. */
export async function readYamlText(path: string): Promise<string> {
  return (await readSettingsText(path)) ?? "";
}

/** Parses a settings file into a typed value. A mistake is reported with its file and line. */
export function parseYaml<T>(schema: v.GenericSchema<unknown, T>, text: string, path: string): T {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false });
  const mistake = (offset: number, problem: string): PatchlabError =>
    new PatchlabError(`${path}:${lineCounter.linePos(offset).line}: ${problem}`);

  // First, because an unquoted `*.example.com` or `*` is read as an alias, and may cause other errors.
  visit(document, (_, node) => {
    if (!isAlias(node)) return;
    const problem = node.resolve(document)
      ? "YAML aliases are not supported; write the value out"
      : `a value that starts with * needs quotes: "*${node.source}"`;
    throw mistake(node.range?.[0] ?? 0, problem);
  });
  const [error] = document.errors;
  if (error) throw mistake(error.pos[0], error.message);

  // A key whose children are all commented out counts as absent.
  const value = document.toJS({ reviver: (_key, child) => child ?? undefined }) ?? {};
  const result = v.safeParse(schema, value, { message: describeMismatch });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const keys = (issue.path ?? []).map(({ key }) => key);
  throw mistake(offsetOf(document.contents, keys), [keys.join("."), issue.message].filter(Boolean).join(": "));
}

/** Where the deepest of `keys` that exists is written. */
function offsetOf(node: unknown, [key, ...rest]: readonly unknown[], fallback = 0): number {
  if (isMap(node)) {
    const pair = node.items.find((item) => isScalar(item.key) && String(item.key.value) === key);
    if (pair && isNode(pair.key)) return offsetOf(pair.value, rest, pair.key.range?.[0]);
  }
  const item = isSeq(node) && typeof key === "number" ? node.items[key] : undefined;
  return isNode(item) ? offsetOf(item, rest, item.range?.[0]) : fallback;
}
