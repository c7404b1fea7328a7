export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #fff; --panel: #f5f6f8; --line: #d5d9df; --text: #1c2128; --quiet: #59626d;
  --good: #17692f; --bad: #b3261e; --added: #d9f5df; --removed: #fde3e1; --note: #fdf3cf;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #12151a; --panel: #1b2027; --line: #363d47; --text: #e3e8ee; --quiet: #9aa4b0;
    --good: #62d183; --bad: #ff8f87; --added: #16361f; --removed: #46201f; --note: #3b3114;
  }
}
body { margin: 0; padding: 1.5rem; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif; }
h1 { margin: 0; font-size: 1.4rem; }
h2 { margin: 0; font-size: 1.05rem; overflow-wrap: anywhere; }
h3 { margin: 1rem 0 0.25rem; font-size: 0.85rem; color: var(--quiet); }
code, pre { font: 13px/1.5 ui-monospace, monospace; overflow-wrap: anywhere; }
pre { margin: 0; padding: 0.5rem; white-space: pre-wrap; tab-size: 4; }
.prose { max-height: 24rem; overflow: auto; white-space: pre-wrap; overflow-wrap: anywhere; }
.task { max-width: 60rem; max-height: 12rem; }
.note { padding: 0.4rem 0.6rem; border-radius: 6px; background: var(--note); }
.scroll, main { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.35rem 1.5rem 0.35rem 0; border-bottom: 1px solid var(--line); text-align: left; white-space: nowrap; }
th { font-size: 0.85rem; color: var(--quiet); }
.good td:nth-child(3), .good .status { color: var(--good); font-weight: 600; }
.bad td:nth-child(3), .bad .status { color: var(--bad); font-weight: 600; }
.status { margin-left: 0.4rem; font-size: 0.85rem; white-space: nowrap; }
main { display: grid; grid: repeat(3, auto) / auto-flow minmax(min(22rem, 85vw), 1fr); column-gap: 1rem; }
article {
  display: grid; grid: subgrid / minmax(0, 1fr); grid-row: span 3;
  padding: 1rem; border: 1px solid var(--line); border-radius: 8px;
}
section p { margin: 0.25rem 0; }
details { margin-top: 0.5rem; border: 1px solid var(--line); border-radius: 6px; overflow: hidden; }
summary { padding: 0.25rem 0.5rem; background: var(--panel); font-size: 0.85rem; cursor: pointer; }
.diff { padding: 0; }
.diff span { display: block; padding: 0 0.5rem; }
.added { background: var(--added); }
.removed { background: var(--removed); }
.meta { color: var(--quiet); }
`;
