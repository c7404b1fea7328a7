// One file's patch as numbered lines, with the words that changed marked.

import { diff, type Hunk, type WordChange } from "../../support/diff.ts";
import { type Content, html, type Markup } from "./markup.ts";

/** How many added lines are tried as the new form of a removed one. */
const LOOKAHEAD = 8;
const LONGEST_COMPARED_LINE = 2000;
const MOST_CHANGED_WORDS = 100;
/** In lines that share less than this, marks would be noise. */
const LEAST_LIKENESS = 0.5;

export function renderHunks(patch: string): Markup {
  const hunks = diff.parsePatch(patch).flatMap((file) => file.hunks);
  // The parser drops these, and they name the function that a hunk is in.
  const headings = patch.split("\n").filter((line) => line.startsWith("@@"));
  const dropsReturns = hunks.every(isAllCrlf);
  return html`${hunks.map((hunk, index) => {
    const lines = dropsReturns ? hunk.lines.map((line) => line.replace(/\r$/, "")) : hunk.lines;
    return html`<div class="hunk">${headings[index]?.trimEnd()}</div>${renderLines({ ...hunk, lines })}`;
  })}`;
}

/** Otherwise a carriage return is shown, as it may be all that changed. */
function isAllCrlf({ lines }: Hunk): boolean {
  return lines.every((line, index) => line.endsWith("\r") || isRemark(line) || isRemark(lines[index + 1]));
}

function isRemark(line: string | undefined): boolean {
  return line?.startsWith("\\") ?? false;
}

function renderLines({ oldStart, newStart, lines }: Hunk): Markup[] {
  const marked = markChangedWords(lines);
  let [oldNumber, newNumber] = [oldStart, newStart];
  return lines.map((line, index) => {
    const text = marked.get(index) ?? line.slice(1);
    if (isRemark(line)) return html`<div class="quiet">${line}</div>\n`;
    if (line.startsWith("+")) return html`<div class="added" data-new="${newNumber++}">${text}</div>\n`;
    if (line.startsWith("-")) return html`<div class="removed" data-old="${oldNumber++}">${text}</div>\n`;
    return html`<div data-old="${oldNumber++}" data-new="${newNumber++}">${text}</div>\n`;
  });
}

/** By their index, the lines that have an earlier or a later form. Pairs keep their order. */
function markChangedWords(lines: readonly string[]): Map<number, Content> {
  const marked = new Map<number, Content>();
  const signs = lines.map((line) => line.charAt(0)).join("");
  for (const { index: start, 1: removed = "", 2: remark = "", 0: block } of signs.matchAll(/(-+)(\\?)\+*/g)) {
    let firstFree = start + removed.length + remark.length;
    for (let old = start; old < start + removed.length; old++) {
      const choices = lines.slice(firstFree, Math.min(firstFree + LOOKAHEAD, start + block.length));
      const match = likest(lines[old] ?? "", choices);
      if (!match) continue;
      marked.set(old, withMarks(match.words, "removed"));
      marked.set(firstFree + match.index, withMarks(match.words, "added"));
      firstFree += match.index + 1;
    }
  }
  return marked;
}

function likest(line: string, choices: readonly string[]): { index: number; words: WordChange[] } | undefined {
  return choices
    .flatMap((choice, index) => {
      if (Math.max(line.length, choice.length) > LONGEST_COMPARED_LINE) return [];
      const words = diff.words(line.slice(1), choice.slice(1), { maxEditLength: MOST_CHANGED_WORDS });
      return words ? { index, words, likeness: likenessOf(words) } : [];
    })
    .filter(({ likeness }) => likeness >= LEAST_LIKENESS)
    .toSorted((a, b) => b.likeness - a.likeness)[0];
}

/** From 0 to 1. Spaces do not count, or any two indented lines would be alike. */
function likenessOf(words: readonly WordChange[]): number {
  const size = (some: readonly WordChange[]): number => some.reduce((sum, { value }) => sum + value.trim().length, 0);
  const shared = size(words.filter(({ added, removed }) => !added && !removed));
  return shared === 0 ? 0 : (2 * shared) / (shared + size(words));
}

function withMarks(words: readonly WordChange[], side: "added" | "removed"): Content {
  const own = words.filter((word) => word[side] || !(word.added || word.removed));
  const runs: { text: string; isChanged: boolean }[] = [];
  for (const [index, word] of own.entries()) {
    const isGap = word.value === " " && own[index - 1]?.[side] === true && own[index + 1]?.[side] === true;
    const isChanged = word[side] || isGap;
    const last = runs.at(-1);
    if (last?.isChanged === isChanged) last.text += word.value;
    else runs.push({ text: word.value, isChanged });
  }
  const tag = side === "added" ? "ins" : "del";
  return runs.map(({ text, isChanged }) => (isChanged ? html`<${tag}>${text}</${tag}>` : text));
}
