import { expect, test } from "bun:test";
import fc from "fast-check";
import { renderPage } from "../../src/runs/compare/page.ts";
import { byRank, describeWinner } from "../../src/runs/compare/ranking.ts";
import { isTestOrCi } from "../../src/runs/report/changes.ts";
import { type Report, reportOfFailure } from "../../src/runs/report/report.ts";
import { stepSummary } from "../../src/runs/report/step-summary.ts";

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

test("no text adds an element to the page, or hides part of a diff", () => {
  const pageWith = (text: string) => {
    const entry = report(text, 1, 1, { answer: text, error: text, check: text });
    return renderPage(text, [
      { report: entry, diff: { lines: [`diff --git ${text}`, `+${text}`], isCutShort: false } },
    ]);
  };
  const tagsOf = (page: string) => page.match(/<[^>]*>/g);
  const pieces = fc.constantFrom("<script>", "</pre>", "<!--", '"', "'", ">", "<", "&", "x");
  fc.assert(
    fc.property(fc.string({ unit: pieces, minLength: 1 }), (text) => {
      expect(tagsOf(pageWith(text))).toEqual(tagsOf(pageWith("plain")));
    }),
    { seed: 9 },
  );
  expect(pageWith("a\u202eb\u001b[8m")).toContain("+a&lt;U+202E&gt;b&lt;U+001B&gt;[8m");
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
