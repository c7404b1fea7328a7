// A comparison as one HTML file, which loads nothing and runs nothing.
import type { Report } from "../report/report.ts";
import { describeDoubts } from "../report/wording.ts";
import type { Diff } from "./diffs.ts";
import { STYLE } from "./page-style.ts";
import { describeWinner, rankingRows } from "./ranking.ts";

export interface PageEntry {
  readonly report: Report;
  readonly diff: Diff;
}

const LONGEST_TEXT = 50_000;

/** Markup that `html` made. Any other value that is put into a template is escaped. */
class Markup {
  constructor(readonly text: string) {}
}

type Content = Markup | string | false | null | undefined | readonly Content[];

/** `entries` are in rank order. */
export function renderPage(task: string, entries: readonly PageEntry[]): string {
  const ranked = entries.map(({ report }) => report);
  const [header = [], ...rows] = rankingRows(ranked);
  const check = ranked.find((report) => report.check !== null)?.check;
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>patchlab comparison</title>
<style>${new Markup(STYLE)}</style>
<header>
<h1>patchlab comparison</h1>
<p class="prose task">${shortened(task)}</p>
${check && html`<p>Checked with <code>${check}</code></p>`}
<div class="scroll"><table>
<thead><tr>${header.map((cell) => html`<th scope="col">${cell}</th>`)}</tr></thead>
<tbody>${rows.map((row, index) => html`<tr class="${toneOf(ranked[index])}">${row.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</tbody>
</table></div>
<p>${describeWinner(ranked)}</p>
</header>
<main>${entries.map(column)}</main>
</html>
`.text;
}

function column({ report, diff }: PageEntry, index: number): Markup {
  const { candidate, status, error, answer, attempts, id } = report;
  const check = attempts.at(-1)?.check;
  const notes = [status !== "check failed" && error, describeDoubts(report)];
  return html`<article class="${toneOf(report)}">
<h2>${`${index + 1}. ${candidate}`} <span class="status">${status}</span></h2>
<section>
${notes.map((note) => note && html`<p class="prose note">${shortened(note)}</p>`)}
<h3>Answer</h3>
<p class="prose">${shortened(answer) || "None"}</p>
${check?.output && html`<details ${!check.passed && "open"}><summary>The check's output</summary><pre>${check.output}</pre></details>`}
</section>
<section>
<h3>Diff</h3>
${diff.lines.length > 0 ? filesOf(diff.lines).map(file) : html`<p>No changes</p>`}
${diff.isCutShort && html`<p class="note">Cut short. See all of it with <code>patchlab diff ${id}</code></p>`}
</section>
</article>`;
}

/** A line of a file's content begins with a sign or a space, so it is never taken for a header. */
function filesOf(lines: readonly string[]): string[][] {
  const files: string[][] = [];
  for (const line of lines) {
    if (line.startsWith("diff --git ")) files.push([]);
    files.at(-1)?.push(line);
  }
  return files;
}

const LINE_CLASSES: Readonly<Record<string, string>> = { "+": "added", "-": "removed", " ": "" };

function file([header = "", ...lines]: readonly string[]): Markup {
  const name = /^diff --git a\/(.*) b\/\1$/.exec(header)?.[1] ?? header.slice("diff --git ".length);
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  const shown = lines
    .filter((line, index) => (firstHunk !== -1 && index > firstHunk) || !/^(index|---|\+\+\+) /.test(line))
    .map((line) => html`<span class="${LINE_CLASSES[line.charAt(0)] ?? "meta"}">${line}</span>`);
  return html`<details open><summary><code>${name}</code></summary><pre class="diff">${shown}</pre></details>`;
}

function toneOf(report: Report | undefined): string {
  return report?.exitCode === 0 ? "good" : "bad";
}

function shortened(text: string): string {
  return text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text;
}

function html(parts: TemplateStringsArray, ...values: readonly Content[]): Markup {
  return new Markup(parts.map((part, index) => part + render(values[index])).join(""));
}

function render(content: Content): string {
  if (!content) return "";
  if (content instanceof Markup) return content.text;
  return typeof content === "string" ? Bun.escapeHTML(visible(content)) : content.map(render).join("");
}

/** Control and direction codes are spelt out: in a diff they could hide code from its reviewer. */
function visible(text: string): string {
  const spell = (code: string): string => `<U+${code.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}>`;
  return text.replace(/\r$/gm, "").replace(/[^\P{Cc}\t\n]|\p{Bidi_Control}/gu, spell);
}
