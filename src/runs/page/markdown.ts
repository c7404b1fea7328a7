// The agent's Markdown. Bun parses it, and only elements that are listed here are written, so nothing loads or links.

import { type Content, html, type Markup } from "./markup.ts";

interface Element {
  readonly type: unknown;
  readonly props: {
    readonly children?: readonly Node[];
    readonly href?: string;
    readonly src?: string;
    readonly alt?: string;
    readonly start?: number;
    readonly checked?: boolean;
  };
}
type Node = Element | string;

const PLAIN_ELEMENTS = new Set("p blockquote ul pre table thead tbody tr th td em strong code del".split(" "));
const DEEPEST = 32;
const MOST_CELLS = 50_000;

export function markdown(text: string): Markup {
  const options = { noHtmlBlocks: true, noHtmlSpans: true, tables: mostCellsOf(text) <= MOST_CELLS };
  return html`<div class="markdown">${renderNode(Bun.markdown.react(text, undefined, options) as Element, 0)}</div>`;
}

/** Short rows are filled up to a table's width, so a little text can ask for millions of cells. */
function mostCellsOf(text: string): number {
  const lines = text.split(/[\r\n]/);
  return lines.length * lines.reduce((most, line) => Math.max(most, line.split("|").length), 0);
}

function renderNode(node: Node, depth: number): Content {
  if (typeof node === "string") return node;
  if (depth > DEEPEST) return "[nested too deeply to show]";
  const { href, src, alt, start = 1, checked, children = [] } = node.props;
  const inside = children.map((child) => renderNode(child, depth + 1));
  const type = String(node.type);
  if (PLAIN_ELEMENTS.has(type)) return html`<${type}>${inside}</${type}>`;
  // Below the page's own headings, so that an answer cannot pass for a part of the page.
  if (/^h\d$/.test(type)) return html`<h4>${inside}</h4>`;
  switch (type) {
    case "br":
    case "hr":
      return html`<${type}>`;
    case "ol":
      return html`<ol start="${start}">${inside}</ol>`;
    case "li":
      return html`<li>${checked !== undefined && (checked ? "☑ " : "☐ ")}${inside}</li>`;
    case "a":
      return children[0] === href ? inside : html`${inside} <span class="quiet">(${href})</span>`;
    case "img":
      return html`<span class="quiet">[image: ${alt} (${src})]</span>`;
    default:
      return inside;
  }
}
