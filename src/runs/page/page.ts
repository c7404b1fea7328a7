// The review page: one HTML file, which loads nothing and runs nothing.

import { writeFile } from "node:fs/promises";
import { writeAtomically } from "../../support/files.ts";
import { isReplaceable } from "../report/publish.ts";
import { badge, type Entry, renderEntry } from "./entry.ts";
import { type Content, html, Markup } from "./markup.ts";
import { fitted } from "./prose.ts";
import { STYLE } from "./style.ts";

export interface Page {
  readonly title: string;
  /** The prompt that all were given. */
  readonly task?: string;
  readonly overview?: Overview;
  readonly entries: readonly Entry[];
}

interface Overview {
  /** A header, and a row for each entry. Its name comes first, and its result second. */
  readonly table: readonly (readonly string[])[];
  readonly summary: string;
}

/** In bytes. A browser lays out one entry at a time. */
const ROOM = { page: 16 * 1024 ** 2, entry: 4 * 1024 ** 2, task: 100_000 };

export async function writePage(path: string, page: Page): Promise<void> {
  const write = (await isReplaceable(path)) ? writeAtomically : writeFile;
  await write(path, await renderPage(page));
}

export async function renderPage({ title, task, overview, entries }: Page, room: number = ROOM.page): Promise<string> {
  const articles: Markup[] = [];
  let left = room;
  for (const [index, entry] of entries.entries()) {
    // What one does not use goes to those after it.
    const share = Math.max(0, Math.min(ROOM.entry, Math.floor(left / (entries.length - index))));
    const article = await renderEntry(entry, anchorOf(index), overview && linksFrom(index, entries.length), share);
    left -= Buffer.byteLength(article.text);
    articles.push(article);
  }
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title} · patchlab</title>
<style>${new Markup(STYLE)}</style>
${
  overview &&
  html`<header>
<h1>${title}</h1>
${task && fitted(task, ROOM.task, (text) => html`<p class="task">${text}</p>`)}
<p>${overview.summary}</p>
${renderTable(overview, entries)}
</header>`
}
<main>${articles}</main>
</html>
`.text;
}

function renderTable({ table: [header = [], ...rows] }: Overview, entries: readonly Entry[]): Markup {
  const body = rows.map(([name, result, ...figures], index) => {
    const status = entries[index]?.status;
    const cells = [status ? badge(status) : result, ...figures].map((cell) => html`<td>${cell}</td>`);
    return html`<tr><th scope="row"><a href="#${anchorOf(index)}">${name}</a></th>${cells}</tr>\n`;
  });
  return html`<table><thead><tr>${header.map((cell) => html`<th>${cell}</th>`)}</tr></thead><tbody>${body}</tbody></table>`;
}

function linksFrom(index: number, count: number): Content {
  const step = (to: number, label: string, sign: string): Markup =>
    to >= 0 && to < count ? html`<a href="#${anchorOf(to)}" aria-label="${label}">${sign}</a>` : html`<a>${sign}</a>`;
  return [
    step(index - 1, "Previous", "‹"),
    html`<a href="#top">${index + 1} of ${count}</a>`,
    step(index + 1, "Next", "›"),
  ];
}

function anchorOf(index: number): string {
  return `s${index + 1}`;
}
