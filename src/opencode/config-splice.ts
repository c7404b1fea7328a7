// The text surgery behind config-text.ts. Removing a member undoes adding it, byte for byte.
import { getNodeValue, type Node } from "jsonc-parser";

export type Json = string | number | boolean | null | readonly Json[] | JsonObject;
export type JsonObject = { readonly [key: string]: Json };

type MemberEdit = { readonly value: Json | undefined } | { readonly renameTo: string } | ObjectEdits;
export type ObjectEdits = Map<string, MemberEdit>;

interface Layout {
  readonly lineEnd: string;
  readonly indentUnit: string;
}

interface Source extends Layout {
  readonly text: string;
  /** The error for a value that has to be an object, and is not. */
  refuse(node: Node, key: string): Error;
}

interface Member {
  readonly key: Node;
  readonly value: Node;
  /** The offset of the comma that follows the value. */
  readonly comma: number | undefined;
}

interface Splice {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

export function layoutOf(text: string): Layout {
  return { lineEnd: /\r\n?|\n/.exec(text)?.[0] ?? "\n", indentUnit: /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  " };
}

/** The new text of one object. */
export function editObject(source: Source, object: Node, edits: ObjectEdits): string {
  const members = membersOf(source.text, object);
  // Of duplicate keys the last one counts.
  const effective = new Map(members.map((member) => [member.key.value, member]));
  const [removed, kept] = partition(members, (member) => isRemoval(edits.get(member.key.value)));
  const added = [...edits].flatMap(([key, edit]): [string, Json][] => {
    const value = effective.has(key) ? undefined : newValue(edit);
    return value === undefined ? [] : [[key, value]];
  });
  const hasTrailingComma = members.at(-1)?.comma !== undefined;
  const splices = [
    ...removed.flatMap((member) => removeMember(source.text, member)),
    ...kept.flatMap((member) => {
      const edit = edits.get(member.key.value);
      const applies = edit && ("renameTo" in edit || effective.get(member.key.value) === member);
      return applies ? changeMember(source, member, edit) : [];
    }),
    ...setComma(kept.at(-1), hasTrailingComma || added.length > 0),
    ...appendMembers(source, object, added, hasTrailingComma),
  ];
  const edited = applySplices(source.text, object, splices);
  return removed.length > 0 && /^\{\s*\}$/.test(edited) ? "{}" : edited;
}

const SPACE_OR_COMMENT = /\s+|\/\/.*|\/\*[\s\S]*?\*\//y;

function membersOf(text: string, object: Node): Member[] {
  return (object.children ?? []).map((property) => {
    const [key, value] = property.children as [Node, Node];
    let next = endOf(value);
    for (SPACE_OR_COMMENT.lastIndex = next; SPACE_OR_COMMENT.test(text); ) next = SPACE_OR_COMMENT.lastIndex;
    return { key, value, comma: text[next] === "," ? next : undefined };
  });
}

function isRemoval(edit: MemberEdit | undefined): boolean {
  return edit !== undefined && "value" in edit && edit.value === undefined;
}

/** What an edit makes of a key that is not there yet. */
function newValue(edit: MemberEdit): Json | undefined {
  if (!(edit instanceof Map)) return "value" in edit ? edit.value : undefined;
  const entries = [...edit].map(([key, inner]) => [key, newValue(inner)]).filter(([, value]) => value !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function changeMember(source: Source, { key, value }: Member, edit: MemberEdit): Splice[] {
  if (edit instanceof Map) {
    if (value.type === "object") return [replace(value, editObject(source, value, edit))];
    if (newValue(edit) === undefined) return [];
    throw source.refuse(value, key.value);
  }
  if ("renameTo" in edit) return [replace(key, JSON.stringify(edit.renameTo))];
  if (JSON.stringify(getNodeValue(value)) === JSON.stringify(edit.value)) return [];
  return [replace(value, render(source, edit.value, indentAt(source.text, key.offset)))];
}

/** Takes a member's line with it when nothing else is on that line. Comments stay. */
function removeMember(text: string, { key, value, comma }: Member): Splice[] {
  const end = comma === endOf(value) ? comma + 1 : endOf(value);
  const before = skipBack(text, key.offset, " \t");
  const after = skipForward(text, end, " \t");
  const commaApart = comma !== undefined && comma >= end ? [cut(comma, comma + 1)] : [];
  if (!isLineEnd(text[before - 1])) return [cut(before, end), ...commaApart];
  if (!isLineEnd(text[after])) return [cut(key.offset, after), ...commaApart];
  return [cut(before - (text.startsWith("\r\n", before - 2) ? 2 : 1), after), ...commaApart];
}

function setComma(member: Member | undefined, wanted: boolean): Splice[] {
  if (!member || wanted === (member.comma !== undefined)) return [];
  return [member.comma === undefined ? insert(endOf(member.value), ",") : cut(member.comma, member.comma + 1)];
}

/** New members go after everything in the object, so that each comment stays with its own member. */
function appendMembers(source: Source, object: Node, added: [string, Json][], trailingComma: boolean): Splice[] {
  if (added.length === 0) return [];
  const { text, lineEnd, indentUnit } = source;
  const brace = endOf(object) - 1;
  const contentEnd = skipBack(text, brace, " \t\r\n");
  const lastLineEnd = skipForward(text, contentEnd, " \t");
  const last = object.children?.at(-1);
  const list = (show: (key: string, value: Json) => string): string =>
    added.map(([key, value]) => show(JSON.stringify(key), value)).join(",") + (trailingComma ? "," : "");

  const braceHasOwnLine = lastLineEnd < brace;
  if (last && !braceHasOwnLine)
    return [
      insert(
        contentEnd,
        list((key, value) => ` ${key}: ${JSON.stringify(value)}`),
      ),
    ];
  const outerIndent = indentAt(text, object.offset);
  const lastHasOwnLine = last && isLineEnd(text[skipBack(text, last.offset, " \t") - 1]);
  const indent = lastHasOwnLine ? indentAt(text, last.offset) : outerIndent + indentUnit;
  const lines = list((key, value) => `${lineEnd}${indent}${key}: ${render(source, value, indent)}`);
  return [insert(lastLineEnd, braceHasOwnLine ? lines : lines + lineEnd + outerIndent)];
}

function render({ lineEnd, indentUnit }: Layout, value: Json | undefined, indent: string): string {
  return JSON.stringify(value, null, indentUnit).replaceAll("\n", lineEnd + indent);
}

function applySplices(text: string, object: Node, splices: readonly Splice[]): string {
  let result = "";
  let cursor = object.offset;
  // Cuts of neighbouring members may share the space between them.
  for (const splice of splices.toSorted((a, b) => a.start - b.start)) {
    result += text.slice(cursor, splice.start) + splice.text;
    cursor = Math.max(cursor, splice.end);
  }
  return result + text.slice(cursor, endOf(object));
}

function indentAt(text: string, offset: number): string {
  let lineStart = offset;
  while (lineStart > 0 && !isLineEnd(text[lineStart - 1])) lineStart--;
  return text.slice(lineStart, skipForward(text, lineStart, " \t"));
}

function skipBack(text: string, offset: number, characters: string): number {
  let position = offset;
  while (position > 0 && characters.includes(text.charAt(position - 1))) position--;
  return position;
}

function skipForward(text: string, offset: number, characters: string): number {
  let position = offset;
  while (position < text.length && characters.includes(text.charAt(position))) position++;
  return position;
}

function partition<T>(items: readonly T[], test: (item: T) => boolean): [T[], T[]] {
  return [items.filter(test), items.filter((item) => !test(item))];
}

const isLineEnd = (character: string | undefined): boolean => character === "\n" || character === "\r";
const endOf = (node: Node): number => node.offset + node.length;
const cut = (start: number, end: number): Splice => ({ start, end, text: "" });
const insert = (offset: number, text: string): Splice => ({ start: offset, end: offset, text });
const replace = (node: Node, text: string): Splice => ({ start: node.offset, end: endOf(node), text });
