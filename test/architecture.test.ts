import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const SOURCE = join(import.meta.dir, "../src");
const FILES = [...new Bun.Glob("**/*.ts").scanSync(SOURCE)].filter((file) => !file.startsWith("assets/"));
const textOf = (file: string) => readFileSync(join(SOURCE, file), "utf8");
/** Types included, which the transpiler's own scan leaves out. */
const IMPORTS = FILES.flatMap((file) =>
  [...textOf(file).matchAll(/(?:from |import\()"(\.[^"]+)"/g)].map(([, path]) => ({
    file,
    target: join(dirname(file), path),
  })),
);
const folderOf = (path: string) => path.split("/")[0];

const HOST_SIDE = ["profiles", "packs", "plugins", "handoff", "opencode"];
/** What each folder may import, besides itself and `support`. */
const MAY_IMPORT = {
  "main.ts": ["cli", "adapters", "engine", ".."],
  cli: ["runs", "doctor", "sandbox", "config", "tools", "proxy", "workspace", "engine", "terminal", ...HOST_SIDE],
  runs: ["sandbox", "tools", "workspace", "handoff"],
  doctor: ["sandbox", "config", "tools", "workspace", "engine", "handoff"],
  sandbox: ["config", "tools", "project", "proxy", "workspace", "engine", "terminal"],
  adapters: ["tools", "proxy", "workspace", "engine", ...HOST_SIDE],
  config: ["tools", "proxy", "engine"],
  project: ["engine"],
  tools: ["engine"],
  proxy: ["engine"],
  profiles: ["plugins", "opencode"],
  packs: ["handoff", "opencode"],
  plugins: ["handoff", "opencode", ".."],
};

test("imports point one way", () => {
  expect(IMPORTS.length).toBeGreaterThan(500);
  const isAllowed = ({ file, target }) =>
    [folderOf(file), "support", ...(MAY_IMPORT[folderOf(file)] ?? [])].includes(folderOf(target));
  expect(IMPORTS.filter((edge) => !isAllowed(edge))).toEqual([]);
});

test.each([
  ["engine/docker/", "engine/registry.ts"],
  ["adapters/opencode/", "adapters/registry.ts"],
  ["adapters/manifest/", "adapters/registry.ts"],
  ["engine/registry.ts", "main.ts"],
  ["adapters/registry.ts", "main.ts"],
])("%s is known only to %s", (part, user) => {
  const outsiders = IMPORTS.filter(({ file, target }) => target.startsWith(part) && !file.startsWith(part));
  expect([...new Set(outsiders.map(({ file }) => file))]).toEqual([user]);
});

test("no file imports itself through others", () => {
  // Completion walks the table of commands, and is one of them.
  const edges = Map.groupBy(
    IMPORTS.filter(({ file, target }) => !(file === "cli/commands/completion.ts" && target === "cli/root.ts")),
    ({ file }) => file,
  );
  const cleared = new Set<string>();
  const circles: string[][] = [];
  const visit = (file: string, path: string[]) => {
    if (path.includes(file)) return void circles.push([...path.slice(path.indexOf(file)), file]);
    if (cleared.has(file)) return;
    for (const { target } of edges.get(file) ?? []) visit(target, [...path, file]);
    cleared.add(file);
  };
  for (const file of FILES) visit(file, []);
  expect(circles).toEqual([]);
});

test("only the command line prints or prompts", () => {
  // These run in a process of their own: in the container, or inside OpenCode.
  const elsewhere = /^(cli\/|main\.ts|handoff\/guard\.ts)|\/(inner|meter)[/.]/;
  const printing = /\bconsole\.|process\.std(out|err|in)\b|from "(consola|@clack)/;
  expect(FILES.filter((file) => !elsewhere.test(file) && printing.test(textOf(file)))).toEqual([]);
});

test("only a locked sandbox writes the record", () => {
  const writers = FILES.filter((file) => /write\w*\([^)]*"sandbox\.json"/.test(textOf(file)));
  expect(writers).toEqual(["sandbox/state/sandbox.ts"]);
});
