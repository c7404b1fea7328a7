// Comments that silence rules in their file, as in `<!-- patchlab-lint-ignore dangling-file, leaked-key -->`.
import type { Finding } from "./finding.ts";
import { readSourceText } from "./source.ts";

export const IGNORE_COMMENT = "patchlab-lint-ignore";

/** Markdown's, YAML's and JSON's comments, at the start of a line. */
const COMMENT = new RegExp(`^\\uFEFF?[ \\t]*(?:<!--|#|//)[ \\t]*${IGNORE_COMMENT}[ \\t]+(.*)`, "gm");

export function withoutIgnored(findings: readonly Finding[]): Finding[] {
  return [...Map.groupBy(findings, ({ file }) => file)].flatMap(([file, inFile]) => {
    const ignored = rulesIgnoredIn(readSourceText(file, () => {}) ?? "");
    return inFile.filter(({ rule }) => !ignored.includes(rule));
  });
}

function rulesIgnoredIn(text: string): string[] {
  return [...text.matchAll(COMMENT)].flatMap(([, words = ""]) => words.match(/\w+(-\w+)*/g) ?? []);
}
