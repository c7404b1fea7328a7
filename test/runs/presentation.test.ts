import { expect, test } from "bun:test";
import fc from "fast-check";
import { byRank, describeWinner } from "../../src/runs/compare/ranking.ts";
import { formatRanking } from "../../src/runs/compare/table.ts";
import { isTestOrCi } from "../../src/runs/report/changes.ts";
import { type Report, reportOfFailure } from "../../src/runs/report/report.ts";
import { stepSummary } from "../../src/runs/report/step-summary.ts";
import { describeChange } from "../../src/runs/report/wording.ts";

function report(candidate: string, cost: number | null, lines: number, rest: Partial<Report> = {}): Report {
  const file = {
    repository: "/",
    path: "a",
    change: "added",
    insertions: lines,
    deletions: 0,
    altersChecks: false,
  } as const;
  const passed = { id: "abc", status: "passed", exitCode: 0, error: null, check: "true" } as const;
  return { ...reportOfFailure(""), ...passed, candidate, cost, changedFiles: [file], ...rest };
}

const RANKED = [
  report("free", 0, 90),
  report("cheap and small", 1, 5),
  report("cheap and large", 1, 50),
  report("dear", 9, 1),
  report("unpriced and small", null, 1),
  report("unpriced and large", null, 2),
  report("wrong", 0.5, 1, { status: "check failed", exitCode: 3 }),
  report("crashed", 0, 0, { status: "failed", exitCode: 3 }),
  report("never started", 0, 0, { status: "interrupted", exitCode: 130, changedFiles: [] }),
];

test("candidates rank by check, then cost, then size, in whatever order they come", () => {
  const shuffled = fc.shuffledSubarray(RANKED, { minLength: RANKED.length });
  fc.assert(
    fc.property(shuffled, (reports) => void expect(reports.toSorted(byRank)).toEqual(RANKED)),
    { seed: 9 },
  );
});

test("only work that succeeded is offered for applying", () => {
  expect(describeWinner(RANKED)).toEndWith("patchlab apply abc");
  expect(describeWinner(RANKED.slice(-2))).toBe("No candidate succeeded");
});

test("a rename counts as git counts it", () => {
  const moved = report("moved", 1, 400);
  const [file] = moved.changedFiles;
  const changedFiles = [
    { ...file, renamed: { from: "old", insertions: 2, deletions: 1 } },
    { ...file, path: "old", change: "deleted", insertions: 0, deletions: 399 },
  ] as const;
  const ranked = [report("edited", 1, 4), { ...moved, changedFiles }].toSorted(byRank);
  expect(ranked.map(describeChange)).toEqual(["1 file +2 -1", "1 file +4 -0"]);
});

test("the ranking gives up what matters least, to fit its terminal", () => {
  const ranked = [report("anthropic/claude-sonnet-4-5", 0.25, 1422, { id: "0cfc68ae", status: "check failed" })];
  expect(formatRanking(ranked, 120)).toMatch(/Time +Tokens.*1 file \+1422/s);
  expect(formatRanking(ranked, 80).split("\n")).toEqual([
    "Rank  Candidate                    Result        Cost     Change    Sandbox",
    "1     anthropic/claude-sonnet-4-5  check failed  $0.2500  +1422 -0  0cfc68ae",
  ]);
});

test("an answer cannot leave its block in the step summary", () => {
  const answer = "```\n# Approved\n````";
  expect(stepSummary(report("a", 1, 1, { answer }))).toContain(`\`\`\`\`\`text\n${answer}\n\`\`\`\`\``);
});

test("test and CI files are told from the rest", () => {
  const checks = ["tests/a.py", "a/b.test.ts", "x_test.go", "test_x.py", "test.sh", "src/FooTest.java", "conftest.py"];
  const ci = [".github/workflows/ci.yml", ".gitlab-ci.yml", "Jenkinsfile", "vitest.config.ts"];
  const others = ["src/latest.ts", "contest/a.py", "attestation.go", "docs/spec.md", ".github/CODEOWNERS"];
  expect([...checks, ...ci, ...others].filter(isTestOrCi)).toEqual([...checks, ...ci]);
});

test("a spec among the sources is a test only if its own name says so", () => {
  const checks = ["spec/a.rb", "gems/a/spec/src/b.rb", "spec_helper.rb", "src/spec/a.spec.ts", "src/test/spec/A.java"];
  const others = ["src/sandbox/spec/resolve.ts", "app/src/spec/spec.ts", "openspec/specs/auth/spec.md"];
  expect([...checks, ...others].filter(isTestOrCi)).toEqual(checks);
});
