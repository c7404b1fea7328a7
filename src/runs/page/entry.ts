// One sandbox's part of the page.

import { stripControlCodes, subjectOf } from "../../support/text.ts";
import type { RunStatus } from "../verdict.ts";
import { command, counts, renderFiles } from "./files.ts";
import { markdown } from "./markdown.ts";
import { type Content, html, type Markup } from "./markup.ts";
import { fitted } from "./prose.ts";
import { listFiles, type Selection } from "./read-files.ts";

export interface Entry {
  readonly title: string;
  readonly status?: Status;
  /** Such as the task's first line, the model and the cost. */
  readonly facts: readonly string[];
  /** Reasons for doubt. */
  readonly notes: readonly string[];
  readonly answer: string;
  readonly check?: Check;
  /** Left out when there is no sandbox to read. */
  readonly work?: Work;
}

export interface Status {
  readonly text: RunStatus | "not started";
  readonly isGood: boolean;
}

export interface Check {
  readonly command: string;
  /** The rest of a sentence that starts with "The check". */
  readonly outcome: string;
  readonly hasPassed: boolean;
  readonly output: string;
}

export interface Work {
  readonly selections: readonly Selection[];
  readonly diffCommand: readonly string[];
  readonly applyCommand: readonly string[];
  readonly applyLabel: string;
}

/** `room` is in bytes, and `links` lead to the other entries. */
export async function renderEntry(entry: Entry, anchor: string, links: Content, room: number): Promise<Markup> {
  const { title, status, work } = entry;
  const files = await listFiles(work?.selections ?? []);
  const hasChanges = work !== undefined && files.length > 0;
  const apply = hasChanges && html`<p class="apply">${work.applyLabel} ${command(work.applyCommand)}</p>`;
  const account = renderAccount(entry, apply, Math.floor(room / 8));
  const changes = hasChanges
    ? await renderFiles(files, { anchor, diffCommand: work.diffCommand, room: room - Buffer.byteLength(account.text) })
    : work && html`<p class="quiet">No changes</p>`;
  return html`<article id="${anchor}">
<header><h2>${title}</h2>${status && badge(status)}${hasChanges && counts(files)}
<nav>${hasChanges && html`<a href="#${anchor}-files">Files</a>`}${links}</nav></header>
${account}${changes}
</article>\n`;
}

export function badge({ text, isGood }: Status): Markup {
  return html`<span class="badge ${isGood ? "good" : "bad"}">${text}</span>`;
}

/** What the agent said, and how its work fared. Each text gets `room`. */
function renderAccount({ facts, notes, answer, check }: Entry, apply: Content, room: number): Markup {
  const note = (text: string): Markup => html`<p class="note">${text}</p>`;
  return html`<section class="account">
<div>
${facts.length > 0 && html`<p class="quiet">${facts.join(" · ")}</p>`}
${apply}
${notes.map((text) => fitted(text, Math.floor(room / notes.length), note))}
${check && renderCheck(check, room)}
</div>
${answer.trim() && html`<div class="answer"><h3>The agent's answer</h3>${fitted(answer, room, markdown)}</div>`}
</section>`;
}

function renderCheck({ command: script, outcome, hasPassed, output }: Check, room: number): Markup {
  const block = (text: string): Markup => html`<pre>${text}</pre>`;
  return html`<details class="check" ${!hasPassed && "open"}>
<summary><span class="${hasPassed ? "good" : "bad"}">The check ${outcome}</span> <code class="quiet">${subjectOf(script)}</code></summary>
${subjectOf(script) !== script && fitted(`$ ${script}`, room, block)}
${fitted(stripControlCodes(output).trimEnd() || "It printed nothing", room, block, "end")}</details>`;
}
