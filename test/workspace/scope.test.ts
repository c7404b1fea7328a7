import { expect, test } from "bun:test";
import fc from "fast-check";
import { moveRules } from "../../src/workspace/ignore-rules.ts";
import { collidesWith } from "../../src/workspace/paths.ts";
import { holdsLogin, judgeBy } from "../../src/workspace/scope.ts";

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
