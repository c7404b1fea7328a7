import { expect, test } from "bun:test";
import { parseReport } from "../../scripts/environment/junit.ts";
import { User } from "../helpers/user.ts";

const TESTS = `import { describe, test } from "bun:test";
describe("outer", () => describe("<é>", () => test("throws", () => { throw new Error("one & two\\nthree"); })));
test("works", () => {});
test.skip("is left", () => {});
test("hangs", () => new Promise(() => {}), 10);
`;

test("each test of a real report has its outcome, and each failure its cause", async () => {
  using user = new User();
  user.write({ "a.test.ts": TESTS, "b.test.ts": 'import "./missing.ts";' });
  await user.run([process.execPath, "test", "--parallel=2", "--reporter=junit", "--reporter-outfile=report.xml"]);

  const results = parseReport(user.read("report.xml")).map((result) => Object.values(result));
  expect(results).toEqual([
    ["a.test.ts", "works", "passed", ""],
    ["a.test.ts", "is left", "skipped", ""],
    ["a.test.ts", "hangs", "failed", "test timed out"],
    ["a.test.ts", "outer > <é> > throws", "failed", expect.stringMatching(/one & two\nthree\s+at a\.test\.ts:2/)],
    ["b.test.ts", expect.any(String), "failed", expect.stringContaining("missing.ts")],
  ]);
});
