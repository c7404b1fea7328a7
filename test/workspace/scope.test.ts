import { expect, test } from "bun:test";
import fc from "fast-check";
import { collidesWith } from "../../src/workspace/git/paths.ts";
import { holdsLogin, judgeBy } from "../../src/workspace/scope.ts";
import { moveRules } from "../../src/workspace/snapshot/ignore-rules.ts";

const EVERYTHING = { sources: [""], include: [], exclude: [], includeSecrets: false };

test("credential files are secret at any depth, and their look-alikes are not", () => {
  const secret =
    ".env .env.local .ENV a/.envrc a/b.pem b.key .netrc a/.aws/credentials id_rsa .ssh/config .gnupg/a/b .pypirc prod.env id_rsa_work";
  const harmless =
    ".env.example .env.local.sample environment.ts id_rsa.pub keys.ts .aws/config .env/bin/python monkey example.env";
  expect(secret.split(" ").filter((path) => judgeBy(EVERYTHING)(path) !== "secret")).toEqual([]);
  expect(harmless.split(" ").filter((path) => judgeBy(EVERYTHING)(path) !== "admitted")).toEqual([]);
  expect(judgeBy({ ...EVERYTHING, includeSecrets: true })(".env")).toBe("admitted");
});

test("a source admits its own folder only, and patterns may start there or at the root", () => {
  const judge = judgeBy({ ...EVERYTHING, sources: ["api"], exclude: ["test/data", "api/docs"] });
  const verdicts = ["api/a", "api2/a", "api/test/data/x", "api/docs/x"].map(judge);
  expect(verdicts).toEqual(["admitted", "outside", "excluded", "excluded"]);
});

test.each([
  ["*.{a,b}", ["x.a", "d/x.b"], ["x.c", "x.{a,b}"]],
  ["{a,b/{c,d}}/x", ["a/x", "b/d/x/y"], ["b/x", "z/a/x"]],
  ["./docs", ["docs", "docs/a"], ["a/docs/a"]],
  ["/docs", ["docs/a"], ["a/docs/a"]],
  ["docs/", ["docs", "a/docs/a"], ["docs2"]],
  ["Docs", ["Docs/a"], ["docs/a"]],
  ["#notes", ["#notes"], ["notes"]],
  ["\\!notes", ["!notes"], ["notes"]],
  ["notes ", ["notes "], ["notes"]],
  ["\\[id\\].{js,ts}", ["app/[id].ts"], ["app/i.ts"]],
  ["/", [], ["a", "a/b"]],
])("--exclude %j", (pattern, excluded, admitted) => {
  const judge = judgeBy({ ...EVERYTHING, exclude: [pattern] });
  expect([...excluded, ...admitted].filter((path) => judge(path) === "excluded")).toEqual(excluded);
});

test("a pattern with ! takes back an earlier one, as in .gitignore", () => {
  const paths = ["a.ts", "docs/keep.md", "docs/other.md"];
  const admitted = (...exclude: string[]) =>
    paths.filter((path) => judgeBy({ ...EVERYTHING, exclude })(path) === "admitted");
  expect(admitted("!docs/keep.md")).toEqual(paths);
  expect(admitted("docs/*", "!docs/keep.md")).toEqual(["a.ts", "docs/keep.md"]);
  expect(admitted("!docs/keep.md", "docs/*")).toEqual(["a.ts"]);
  // Nothing comes back from a folder that is itself excluded.
  expect(admitted("docs", "!docs/keep.md")).toEqual(["a.ts"]);
});

test("a pattern with ! may start at the source or at the root", () => {
  const judge = judgeBy({ ...EVERYTHING, sources: ["p[1]"], exclude: ["*.md", "!docs/a.md", "!p\\[1]/docs/b.md"] });
  const verdicts = ["p[1]/docs/a.md", "p[1]/docs/b.md", "p[1]/docs/c.md"].map(judge);
  expect(verdicts).toEqual(["admitted", "admitted", "excluded"]);
});

test("an .npmrc is secret only with a literal login", () => {
  expect(holdsLogin("//example.com/:_authToken=abc")).toBe(true);
  expect(holdsLogin("//example.com/:_authToken=$TOKEN\nsave-exact=true")).toBe(false);
});

test("ignore rules keep their reach when moved to the root", () => {
  expect(moveRules("# note\ndist/\n/top\na/b\n!keep\n", "p[1]/").split("\n")).toEqual([
    "/p\\[1]/**/dist/",
    "/p\\[1]/top",
    "/p\\[1]/a/b",
    "!/p\\[1]/**/keep",
  ]);
});

test("two paths collide exactly when one is the other or lies inside it", () => {
  const path = fc
    .array(fc.constantFrom("a", "b", "ab"), { minLength: 1, maxLength: 3 })
    .map((parts) => parts.join("/"));
  fc.assert(
    fc.property(
      path,
      path,
      (a, b) => collidesWith([a])(b) === (`${a}/`.startsWith(`${b}/`) || `${b}/`.startsWith(`${a}/`)),
    ),
    { seed: 1 },
  );
});
