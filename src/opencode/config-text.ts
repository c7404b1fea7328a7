// Reads and edits OpenCode's JSONC as text. jsonc-parser's own `modify` drops neighbouring comments,
// can leave broken JSON and parses once per edit, so only its parser is used.
import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import * as v from "valibot";
import { PatchlabError } from "../support/errors.ts";
import { FILE_LIMITS, requireSize } from "../support/read-file.ts";
import { editObject, type Json, type JsonObject, layoutOf, type ObjectEdits } from "./config-splice.ts";

export type { Json, JsonObject };

export interface ConfigText {
  /** Named in errors. */
  readonly path: string;
  readonly text: string;
}

export type ConfigEdit =
  /** Sets a value, creating the objects above it. `undefined` removes it. */
  | { readonly path: readonly string[]; readonly value: Json | undefined }
  /** Gives a key another name, keeping its place and its value's text. */
  | { readonly path: readonly string[]; readonly renameTo: string };

/** A file that holds no value yet counts as an empty config. */
export function parseConfig(config: ConfigText): JsonObject {
  const root = parseRoot(config);
  return root ? getNodeValue(root) : {};
}

/**
 * Applies all edits in one pass and keeps every other byte. A value that is already there keeps its text.
 * No edit's path may lie inside another's.
 */
export function editConfig(config: ConfigText, edits: readonly ConfigEdit[]): string {
  const { path, text } = config;
  const root = parseRoot(config);
  const layout = layoutOf(text);
  if (!root) {
    if (!edits.some((edit) => "value" in edit && edit.value !== undefined)) return text;
    const separator = /(^\uFEFF?|\n)$/.test(text) ? "" : layout.lineEnd;
    return editConfig({ path, text: `${text}${separator}{}${layout.lineEnd}` }, edits);
  }
  const refuse = (node: Node, key: string): Error => errorAt(config, node.offset, `"${key}" must be an object`);
  const object = editObject({ text, ...layout, refuse }, root, groupByKey(edits));
  const edited = text.slice(0, root.offset) + object + text.slice(root.offset + root.length);
  // A fault of ours must stop here, not in the user's file.
  if (edited !== text) parseRoot({ path: `${path} (as edited)`, text: edited });
  return edited;
}

export function valueAt(config: JsonObject, keys: readonly string[]): Json | undefined {
  return keys.reduce<Json | undefined>((parent, key) => (parent as JsonObject | undefined)?.[key], config);
}

/** Checks the value under `keys` against a schema. An error points at the line and column of what does not fit. */
export function readSetting<T>(
  file: ConfigText & { readonly config: JsonObject },
  keys: readonly string[],
  schema: v.GenericSchema<unknown, T>,
): T {
  const result = v.safeParse(schema, valueAt(file.config, keys));
  if (result.success) return result.output;
  const [{ path = [], expected, received }] = result.issues;
  const faulty = [...keys, ...path.map((step) => String(step.key))];
  throw configError(file, faulty, `${faulty.join(".")} must be ${expected}, but is ${received}`);
}

/** An error that points at the value under `keys`, or at the nearest one above it. */
export function configError(config: ConfigText, keys: readonly string[], problem: string): PatchlabError {
  let node = parseRoot(config);
  for (const key of keys) {
    node = node?.children?.findLast((member) => member.children?.[0]?.value === key)?.children?.[1] ?? node;
  }
  return errorAt(config, node?.offset ?? 0, problem);
}

function groupByKey(edits: readonly ConfigEdit[]): ObjectEdits {
  const root: ObjectEdits = new Map();
  for (const edit of edits) {
    let level = root;
    for (const key of edit.path.slice(0, -1)) {
      const inner = level.get(key) ?? new Map();
      if (!(inner instanceof Map)) throw new Error(`The edit of ${edit.path.join(".")} lies inside another edit`);
      level.set(key, inner);
      level = inner;
    }
    level.set(edit.path.at(-1) ?? "", edit);
  }
  return root;
}

const STRING_COMMENT_OR_PLACEHOLDER = /"(?:[^"\\\n]|\\.)*"|\/\/.*|\/\*[\s\S]*?\*\/|\{((?:env|file):[^}"\\\n]+)\}/g;

function parseRoot(config: ConfigText): Node | undefined {
  requireSize(config.path, Buffer.byteLength(config.text), FILE_LIMITS.toolConfig);
  // Both masks keep every offset. OpenCode fills in an unquoted `{env:X}` before it parses.
  const text = config.text.replace(/^\uFEFF/, " ");
  const quote = (match: string, placeholder?: string): string => (placeholder ? `"${placeholder}"` : match);
  const plain = parseJsonc(text);
  const { root, errors } =
    plain.errors.length === 0 ? plain : parseJsonc(text.replace(STRING_COMMENT_OR_PLACEHOLDER, quote));
  const [first] = errors;
  if (first) {
    const problem = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
    throw errorAt(config, first.offset, problem.toLowerCase());
  }
  if (root && root.type !== "object") throw errorAt(config, root.offset, "the config must be an object");
  return root;
}

function parseJsonc(text: string): { root: Node | undefined; errors: ParseError[] } {
  const errors: ParseError[] = [];
  return { root: parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true }), errors };
}

function errorAt({ path, text }: ConfigText, offset: number, problem: string): PatchlabError {
  const lines = text
    .slice(0, offset)
    .replace(/^\uFEFF/, "")
    .split(/\r\n?|\n/);
  const column = (lines.at(-1)?.length ?? 0) + 1;
  return new PatchlabError(`${path}:${lines.length}:${column}: ${problem}`, {
    hints: ["Correct the file and try again. It was not changed."],
  });
}
