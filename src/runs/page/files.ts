// The list of changed files, and the files.

import { basename, dirname, join } from "node:path";
import { displayCommand, plural } from "../../support/text.ts";
import type { FileDiff } from "../../workspace/file-diffs.ts";
import { type Content, html, type Markup } from "./markup.ts";
import { isFolded, type PageFile, readLinesOf } from "./read-files.ts";

interface Place {
  /** Of the entry that the files belong to. */
  readonly anchor: string;
  /** Prints the same changes on the terminal. */
  readonly diffCommand: readonly string[];
  /** In bytes. */
  readonly room: number;
}

const MODES: Readonly<Record<string, string>> = {
  "100644": "file",
  "100755": "executable",
  "120000": "symbolic link",
  "160000": "submodule",
};

export async function renderFiles(all: readonly PageFile[], place: Place): Promise<Markup> {
  const { listed, size } = chooseListed(all, place);
  const lines = await readLinesOf(all, new Set(listed), place.room - size);
  const anchors = new Map(listed.map((file, index) => [file, `${place.anchor}-${index + 1}`]));
  const cutCount = listed.filter((file) => hasLines(file) && !lines.has(file)).length;
  const cuts = [
    cutCount > 0 && `the lines of ${plural(cutCount, "file")}`,
    all.length > listed.length && `${plural(all.length - listed.length, "more file")}`,
  ].filter(Boolean);
  const groups = [...Map.groupBy(listed, groupOf)].map(
    ([group, files]) => html`<h4>${group}</h4>${files.map((file) => listItem(file, anchors.get(file)))}`,
  );
  const everything = command(place.diffCommand);
  return html`${cuts.length > 0 && html`<p class="note">Left out, for want of room: ${cuts.join(", and ")}. See all with ${everything}</p>`}
<div class="changes">
<nav id="${place.anchor}-files" aria-label="Files"><h3>${plural(all.length, "file")} ${counts(all)}</h3>${groups}</nav>
<div>${listed.map((file) => section(file, anchors.get(file), lines.get(file) ?? leftOut(file, place)))}</div>
</div>`;
}

export function counts(files: readonly FileDiff[]): Markup {
  if (files.length === 1 && files[0]?.insertions === null) return html`<span class="counts quiet">binary</span>`;
  const sum = (key: "insertions" | "deletions"): number => files.reduce((lines, file) => lines + (file[key] ?? 0), 0);
  const [insertions, deletions] = [sum("insertions"), sum("deletions")];
  const added = insertions > 0 && html`<span class="good">+${insertions}</span>`;
  return html`<span class="counts">${added} ${deletions > 0 && html`<span class="bad">−${deletions}</span>`}</span>`;
}

/** One click selects it. */
export function command(argv: readonly string[]): Markup {
  return html`<kbd>${displayCommand(argv)}</kbd>`;
}

/** In the page's order. Their names take up to half of the room, and `size` is how much. */
function chooseListed(all: readonly PageFile[], place: Place): { listed: PageFile[]; size: number } {
  const ordered = all.toSorted(
    (a, b) => Number(!!a.generated) - Number(!!b.generated) || compareText(groupOf(a), groupOf(b)),
  );
  const listed: PageFile[] = [];
  let size = 0;
  for (const file of ordered) {
    const frame = html`${groupOf(file)}${listItem(file, place.anchor)}${section(file, place.anchor, leftOut(file, place))}`;
    const grown = size + Buffer.byteLength(frame.text);
    if (grown > place.room / 2) break;
    size = grown;
    listed.push(file);
  }
  return { listed, size };
}

function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

function groupOf(file: PageFile): string {
  return file.generated ? "Lockfiles and generated" : `${dirname(nameOf(file))}/`;
}

function nameOf({ selection, path }: PageFile): string {
  return oneLine(selection.prefix + path);
}

/** A browser would show these as a space. */
function oneLine(path: string): string {
  return path.replaceAll("\n", "␊").replaceAll("\t", "␉");
}

function listItem(file: PageFile, anchor: string | undefined): Markup {
  const name = file.generated ? nameOf(file) : basename(nameOf(file));
  const letter = file.change === "retyped" ? "T" : file.change.charAt(0).toUpperCase();
  return html`<a href="#${anchor}"><abbr title="${file.change}">${letter}</abbr><span>${name}</span>${counts([file])}</a>\n`;
}

function section(file: PageFile, anchor: string | undefined, lines: Content): Markup {
  const from = file.change === "renamed" && html`<span class="quiet">${oneLine(file.oldPath)} →</span> `;
  const tags = tagsOf(file).map((tag) => html` <small>${tag}</small>`);
  const body = hasLines(file) ? html`<div class="lines">${lines}</div>` : html`<p>${whyNoLines(file)}</p>`;
  return html`<details class="file" id="${anchor}" ${!isFolded(file) && "open"}>
<summary><span>${from}<code>${nameOf(file)}</code>${tags}</span>${counts([file])}</summary>${body}</details>\n`;
}

function tagsOf({ change, oldMode, mode, generated }: PageFile): string[] {
  const [before, after] = [MODES[oldMode], MODES[mode]];
  const kind = before && after && before !== after ? `${before} → ${after}` : after !== "file" && after;
  return [(change === "added" || change === "deleted") && change, kind, generated].flatMap((tag) => tag || []);
}

function hasLines({ insertions, deletions }: PageFile): boolean {
  return Boolean(insertions || deletions);
}

function whyNoLines({ insertions, change }: PageFile): string {
  if (insertions === null) return "A binary file";
  return change === "added" || change === "deleted" ? "An empty file" : "The content is the same";
}

function leftOut({ selection, path }: PageFile, { diffCommand }: Place): Markup {
  const fullPath = selection.prefix ? join(selection.of.record.root, path) : path;
  return html`<p>No room for these lines. See them with ${command([...diffCommand, "--", fullPath])}</p>`;
}
