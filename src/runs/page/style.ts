export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #fff; --panel: #f5f6f8; --line: #d5d9df; --text: #1c2128; --quiet: #59626d; --link: #0a5bc4;
  --good: #17692f; --bad: #b3261e; --note: #fdf3cf; --hunk: #eaf2fc;
  --added: #e4f9e8; --added-word: #a9ebb9; --removed: #feecea; --removed-word: #fbbfba;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace;
  --bar: 3rem; --edge: 1.5rem; --number: 6ch;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #12151a; --panel: #1b2027; --line: #363d47; --text: #e3e8ee; --quiet: #9aa4b0; --link: #79b4ff;
    --good: #62d183; --bad: #ff8f87; --note: #3b3114; --hunk: #172436;
    --added: #14291c; --added-word: #1f5a31; --removed: #321a1b; --removed-word: #752c2b;
  }
}
* { box-sizing: border-box; }
body {
  margin: 0; padding: 0 var(--edge); background: var(--page); color: var(--text);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; -webkit-text-size-adjust: 100%;
}
h1 { margin: 1.25rem 0 0.5rem; font-size: 1.4rem; }
h3 { margin: 0; font-size: 0.85rem; color: var(--quiet); }
p { margin: 0.6rem 0; }
a { color: var(--link); text-decoration: none; }
code, pre, kbd, .lines, .counts { font: 12.5px/1.6 var(--mono); tab-size: 4; }
pre { margin: 0; white-space: pre-wrap; }
kbd { padding: 0.2rem 0.45rem; border: 1px solid var(--line); border-radius: 6px; background: var(--panel); color: var(--text); }
kbd { display: inline-block; -webkit-user-select: all; user-select: all; cursor: copy; }
mark { margin: 0 1px; padding: 0 2px; border-radius: 3px; background: #f2c744; color: #000; font-size: 0.8em; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.4rem 1.75rem 0.4rem 0; border-bottom: 1px solid var(--line); text-align: left; }
.good { color: var(--good); }
.bad { color: var(--bad); }
.quiet, .cut { color: var(--quiet); }
.cut { font-size: 0.85rem; font-style: italic; }
.counts { flex: none; white-space: nowrap; }
.badge { flex: none; padding: 0.1rem 0.55rem; border-radius: 1rem; font-size: 0.8rem; font-weight: 600; white-space: nowrap; }
.badge.good { background: var(--added); }
.badge.bad { background: var(--removed); }
.note { padding: 0.45rem 0.7rem; border-radius: 6px; background: var(--note); font-size: 0.9rem; white-space: pre-wrap; }

body > header { margin-bottom: 1.5rem; }
body > header thead { font-size: 0.85rem; color: var(--quiet); }
body > header tbody tr:hover { background: var(--panel); }
.task { max-width: 60rem; max-height: 12rem; overflow: auto; padding-left: 0.8rem; border-left: 3px solid var(--line); white-space: pre-wrap; }

/* One entry shows at a time: the one that the address points into, or else the first. */
article { min-height: 100vh; padding-bottom: 2rem; }
@media screen {
  main:has(:target) > article:not(:target, :has(:target)), main:not(:has(:target)) > article + article { display: none; }
}
article > header {
  position: sticky; top: 0; z-index: 2; display: flex; align-items: center; gap: 0.7rem; height: var(--bar);
  margin: 0 calc(-1 * var(--edge)); padding: 0 var(--edge); border-block: 1px solid var(--line); background: var(--panel);
}
h2 { margin: 0; overflow: hidden; font-size: 1.05rem; text-overflow: ellipsis; white-space: nowrap; }
article > header nav { display: flex; flex: none; margin-left: auto; font-size: 0.9rem; }
article > header a { padding: 0.6rem; }
article > header a:not([href]) { color: var(--line); }
article [id] { scroll-margin-top: calc(var(--bar) + 0.75rem); }

.account { display: grid; grid-template-columns: minmax(0, 1fr); column-gap: 1.25rem; align-items: start; margin: 0.4rem 0 1.25rem; }
.answer { margin-top: 0.75rem; padding: 0.7rem 1rem 0.3rem; border: 1px solid var(--line); border-radius: 8px; }
.markdown { max-height: 32rem; overflow: auto; }
.markdown h4 { margin: 0.8rem 0 0.3rem; }
.markdown :is(ul, ol) { margin: 0.4rem 0; padding-left: 1.5rem; }
.markdown :is(code, pre) { padding: 0.1rem 0.3rem; border-radius: 4px; background: var(--panel); }
.markdown pre { margin: 0.6rem 0; padding: 0.6rem; }
.markdown table { margin: 0.6rem 0; overflow-wrap: normal; }
.markdown blockquote { margin: 0; padding-left: 0.8rem; border-left: 3px solid var(--line); color: var(--quiet); }
summary { cursor: pointer; }
.check summary span { font-weight: 600; }
.check pre { max-height: 20rem; margin-top: 2px; overflow: auto; padding: 0.4rem 0.7rem; background: var(--panel); }

.changes { display: grid; grid-template-columns: 18rem minmax(0, 1fr); gap: 1.25rem; align-items: start; }
.changes > nav { position: sticky; top: calc(var(--bar) + 0.75rem); max-height: calc(100vh - var(--bar) - 1.5rem); overflow: auto; font-size: 0.85rem; }
.changes > nav h3 { display: flex; justify-content: space-between; padding: 0.3rem; color: var(--text); }
.changes > nav h4 { margin: 0.5rem 0.3rem 0; color: var(--quiet); font-size: 0.8rem; font-weight: 400; }
.changes > nav a { display: flex; align-items: baseline; gap: 0.5rem; padding: 0.1rem 0.3rem; border-radius: 4px; color: inherit; }
.changes > nav a:hover { background: var(--panel); }
.changes .counts { margin-left: auto; }
abbr { flex: none; width: 1.2ch; color: var(--quiet); font: 600 11px var(--mono); text-decoration: none; }
abbr[title=added] { color: var(--good); }
abbr[title=deleted] { color: var(--bad); }
abbr[title=renamed] { color: var(--link); }

.file { margin-bottom: 0.9rem; border: 1px solid var(--line); border-radius: 8px; overflow: clip; }
.file:target { border-color: var(--link); }
.file summary { position: sticky; top: var(--bar); z-index: 1; display: flex; align-items: baseline; gap: 0.6rem; }
.file summary { padding: 0.4rem 0.7rem; background: var(--panel); font: 12.5px/1.6 var(--mono); }
.file summary::-webkit-details-marker { display: none; }
.file summary::before { content: "▸"; color: var(--quiet); }
.file[open] summary { box-shadow: 0 1px var(--line); }
.file[open] summary::before { content: "▾"; }
.file summary code { font-weight: 600; }
.file small { padding: 0 0.45rem; border: 1px solid var(--line); border-radius: 1rem; color: var(--quiet); font: 11px system-ui, sans-serif; white-space: nowrap; }
.file p { margin: 0.7rem; color: var(--quiet); font: 0.9rem/1.5 system-ui, sans-serif; }

.lines { content-visibility: auto; contain-intrinsic-size: auto 30rem; }
/* Numbers and signs are drawn, not written, so that copying and searching get the code alone. */
.lines > div { position: relative; min-height: 1.6em; overflow: clip; white-space: pre-wrap; }
.lines > div { padding: 0 0.6rem 0 calc(2 * var(--number) + 5ch); text-indent: -2ch; }
.lines > div::before, .lines > div::after { position: absolute; top: 0; color: var(--quiet); text-align: right; text-indent: 0; white-space: pre; }
.lines > div::before { content: attr(data-old); left: 0; width: var(--number); }
.lines > div::after { content: attr(data-new) "  "; left: 0; width: calc(2 * var(--number) + 2ch); }
.lines > .added::after { content: attr(data-new) " +"; }
.lines > .removed::after { content: "−"; }
.lines > .hunk { padding-block: 0.15rem; background: var(--hunk); color: var(--quiet); text-overflow: ellipsis; white-space: pre; }
.added { background: var(--added); }
.removed { background: var(--removed); }
.lines :is(ins, del) { border-radius: 2px; text-decoration: none; }
.lines ins { background: var(--added-word); }
.lines del { background: var(--removed-word); }

@media (min-width: 1200px) {
  .account:has(.answer) { grid-template-columns: minmax(0, 2fr) minmax(0, 3fr); }
}
@media (max-width: 900px) {
  .changes { grid-template-columns: minmax(0, 1fr); }
  .changes > nav { position: static; max-height: none; }
  .changes > nav a { padding-block: 0.3rem; }
}
@media (max-width: 600px) {
  :root { --edge: 0.75rem; --number: 2.5ch; }
  body > header thead, article > header .counts { display: none; }
  body > header :is(table, tbody) { display: block; }
  body > header tr { display: flex; flex-wrap: wrap; gap: 0.1rem 0.7rem; padding: 0.5rem 0; border-bottom: 1px solid var(--line); }
  body > header :is(th, td) { padding: 0; border: 0; }
  body > header th { width: 100%; }
  body > header td { color: var(--quiet); font-size: 0.85rem; }
  body > header td:nth-child(n + 6) { display: none; }
  h2 { max-height: 2.4em; font-size: 0.85rem; line-height: 1.2; white-space: normal; }
  article > header { gap: 0.4rem; }
  article > header a { padding-inline: 0.4rem; }
  .file { margin-inline: calc(-1 * var(--edge)); border-inline: 0; border-radius: 0; }
  .lines { font-size: 11.5px; tab-size: 2; }
  .lines > div::before { content: none; }
  .lines > .removed::after { content: attr(data-old) " −"; }
}
`;
