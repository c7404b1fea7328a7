// Reads and edits the YAML at the top of a Markdown file, accepting what OpenCode accepts.
import { type Document, isMap, isScalar, LineCounter, parseDocument } from "yaml";
import { messageOf } from "../support/errors.ts";

export type Fields = Readonly<Record<string, unknown>>;

export interface Frontmatter {
  readonly fields: Fields;
  /** The line of the key at this path, or of the nearest key above it. */
  lineOf(keys: readonly string[]): number;
  /** A line that is not valid YAML, and that OpenCode reads only by guessing at the missing quotes. */
  readonly guessedLine?: number;
}

export interface BrokenFrontmatter {
  readonly line: number;
  readonly problem: string;
}

const OPENING = /^\uFEFF?---[ \t]*\r?\n/;
const LATE_OPENING = /^\s+---[ \t]*\r?\n[\w-]+:/;
const VALUE_WITH_COLON = /^([A-Za-z_]\w*)[ \t]*:[ \t]*([^\s"'].*:.*|:.*)$/gm;

/** A file without frontmatter has no fields. */
export function parseFrontmatter(text: string): Frontmatter | BrokenFrontmatter {
  if (!OPENING.test(text)) {
    if (LATE_OPENING.test(text)) return { line: 1, problem: "the opening --- is not at the very start of the file" };
    if (/^\uFEFF?---\r(?!\n)/.test(text)) return { line: 1, problem: "its lines end in CR alone, not LF or CRLF" };
    return { fields: {}, lineOf: () => 1 };
  }
  const end = text.indexOf("\n---");
  if (end === -1) return { line: 1, problem: "there is no closing ---" };
  // The opening line stays, as an empty one, so that YAML's line numbers are the file's.
  const yaml = text.slice(0, end + 1).replace(OPENING, "\n");
  const strict = parseYaml(yaml);
  // OpenCode's second try does not see past a BOM.
  if ("fields" in strict || text.startsWith("\uFEFF")) return strict;
  const guessed = parseYaml(
    yaml.replace(VALUE_WITH_COLON, (_, key, value) => `${key}: ${JSON.stringify(value.trim())}`),
  );
  return "fields" in guessed ? { ...guessed, guessedLine: strict.line } : guessed;
}

/**
 * Removes top-level keys and appends lines, keeping every other byte.
 * Returns `undefined` for a layout that cannot be edited by lines, such as `{a: 1}`.
 */
export function editFrontmatter(
  text: string,
  remove: readonly string[],
  append: readonly string[],
): string | undefined {
  const before = parseFrontmatter(text);
  if (!("fields" in before)) return undefined;
  const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
  const opened = OPENING.test(text) ? text : text.replace(/^\uFEFF?/, `$&---${lineEnd}---${lineEnd}`);
  const lines = opened.split(/(?<=\n)/);
  const closing = lines.findIndex((line, index) => index > 0 && line.startsWith("---"));
  const starts = remove.filter((key) => key in before.fields).map((key) => before.lineOf([key]) - 1);
  let isRemoving = false;
  const kept = lines.slice(0, closing).filter((line, index) => {
    if (/^\s*(#|$)/.test(line)) return true;
    isRemoving = starts.includes(index) || (isRemoving && /^(\s|- )/.test(line));
    return !isRemoving;
  });
  const edited = [...kept, ...append.map((line) => line + lineEnd), ...lines.slice(closing)].join("");

  const [after, added] = [parseFrontmatter(edited), parseYaml(append.join("\n"))];
  if (!("fields" in after && "fields" in added)) return undefined;
  const others = Object.entries(before.fields).filter(([key]) => !remove.includes(key));
  return Bun.deepEquals(after.fields, { ...Object.fromEntries(others), ...added.fields }) ? edited : undefined;
}

function parseYaml(yaml: string): Frontmatter | BrokenFrontmatter {
  const lineCounter = new LineCounter();
  // OpenCode's parser is lenient, follows merge keys, and reads 2026-01-31 as a date.
  const options = { lineCounter, merge: true, strict: false, prettyErrors: false, logLevel: "error" } as const;
  const document = parseDocument(yaml, { ...options, customTags: ["timestamp"] });
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;
  const [error] = document.errors;
  if (error) return { line: lineAt(error.pos[0]), problem: error.message };
  try {
    const fields = document.toJS() ?? {};
    if (document.contents && !isMap(document.contents)) return { line: 2, problem: "it is not a list of key: value" };
    return { fields, lineOf: (keys) => lineAt(offsetOf(document, keys)) };
  } catch (aliasError) {
    return { line: 2, problem: messageOf(aliasError) };
  }
}

function offsetOf(document: Document, keys: readonly string[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const key of keys) {
    const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && `${item.key.value}` === key) : undefined;
    if (isScalar(pair?.key)) offset = pair.key.range?.[0] ?? offset;
    node = pair?.value;
  }
  return offset;
}
