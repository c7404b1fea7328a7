import { expect, test } from "bun:test";
import fc from "fast-check";
import apply from "../../src/cli/commands/apply.ts";
import create from "../../src/cli/commands/create.ts";
import exec from "../../src/cli/commands/exec.ts";
import { parseDuration } from "../../src/cli/flags/values.ts";
import { parseInvocation } from "../../src/cli/parse.ts";

test.each([
  [[".", "-p", "Fix it"], { prompt: "Fix it" }],
  [[".", "-p"], { prompt: "-" }],
  [["-p", "-", "src"], { prompt: "-", folder: "src" }],
  [["-p", "--include-secrets"], { prompt: "-", "include-secrets": true }],
  [["--prompt=-fix this"], { prompt: "-fix this" }],
  [["-p", "- item"], { prompt: "- item" }],
  [["-p", "---\ntitle: a=b\n---\nFix it"], { prompt: "---\ntitle: a=b\n---\nFix it" }],
  [["-p", "--help is broken", "--verify", "-x ok"], { prompt: "--help is broken", verify: "-x ok", help: false }],
  [["-p", "--verify=npm test"], { prompt: "-", verify: "npm test" }],
  [["-p=fix"], { prompt: "fix" }],
  [["--passthrough=--model", "--passthrough", "a/b"], { passthrough: ["--model", "a/b"] }],
  [["--passthrough=--no-replay"], { passthrough: ["--no-replay"], interactive: true }],
  [["--no-interactive"], { interactive: false }],
])("create %j", (argv, expected) => {
  expect(parseInvocation(create, argv).args).toMatchObject(expected);
});

test.each([
  [["--promt", "x"], "Unknown flag --promt"],
  [["--passthrough", "--model"], "--passthrough needs a value"],
  [["--no-prompt"], "Unknown flag --no-prompt"],
  [["--include-secrets=no"], "--include-secrets takes no value"],
  [["a", "b"], "Unexpected argument b"],
])("create %j is a usage error", (argv, message) => {
  expect(() => parseInvocation(create, argv)).toThrow(message);
});

test("a command that takes trailing words still reads its own negated flags", () => {
  expect(parseInvocation(exec, ["--verbose", "--no-verbose", "--", "ls"]).args.verbose).toBe(false);
});

test("--merge takes its value only with an equals sign", () => {
  expect(parseInvocation(apply, ["--merge", "abc"]).args).toMatchObject({ merge: "commit", target: "abc" });
  expect(parseInvocation(apply, ["abc", "--merge=squash"]).args).toMatchObject({ merge: "squash" });
  expect(() => parseInvocation(apply, ["--merge=rebase"])).toThrow("must be one of commit, squash");
});

test("any text survives as a joined value, and any words after -- stay as they are", () => {
  const word = fc.oneof(
    fc.string({ unit: "grapheme" }),
    fc.constantFrom("--", "-h", "--help", "--no-x", "-p", "a=b\nc"),
  );
  fc.assert(
    fc.property(word, fc.array(word), (prompt, words) => {
      expect(parseInvocation(create, [`--prompt=${prompt}`]).args.prompt).toBe(prompt);
      expect(parseInvocation(exec, ["id", "--", ...words])).toMatchObject({
        args: { id: "id", help: false },
        trailing: words,
      });
    }),
    { seed: 1 },
  );
});

test("durations", () => {
  expect(["90", "1.5m", "1h30m", "250ms"].map((text) => parseDuration("--timeout", text))).toEqual([
    90e3, 90e3, 5400e3, 250,
  ]);
  for (const text of ["", "0", "-1s", "10x", "1m x", "1.2.3", "99d"]) {
    expect(() => parseDuration("--timeout", text)).toThrow("--timeout takes a duration");
  }
});
