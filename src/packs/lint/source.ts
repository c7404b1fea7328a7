// Turns a Markdown or JSON file into fields with line numbers, or into the finding that says why it cannot.
import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import * as v from "valibot";
import { configError, parseConfig } from "../../opencode/config-text.ts";
import { messageOf } from "../../support/errors.ts";
import { type Fields, parseFrontmatter } from "../frontmatter.ts";
import { error, type Finding, type Place, startOf, warning } from "./finding.ts";

export interface SourceFile {
  readonly file: string;
  readonly text: string;
  readonly fields: Fields;
  at(...keys: string[]): Place;
}

export type ReportFinding = (finding: Finding) => void;

const MAX_MEGABYTES = 5;

/** A mapping. valibot's `record` alone lets a list pass. */
export const Mapping = v.custom<Fields>(
  (input) => typeof input === "object" && input !== null && !Array.isArray(input) && !(input instanceof Date),
  ({ received }) => `Invalid type: Expected key: value pairs but received ${received}`,
);

export function entriesOf(value: unknown): [string, unknown][] {
  return v.is(Mapping, value) ? Object.entries(value) : [];
}

export function readMarkdown(file: string, report: ReportFinding): SourceFile | undefined {
  const text = readSourceText(file, report);
  if (text === undefined) return undefined;
  const frontmatter = parseFrontmatter(text);
  if ("problem" in frontmatter) {
    const fix =
      "Start the file with ---, valid YAML and another ---. Indent with spaces, and quote text that holds : or *";
    report(
      error(
        "frontmatter",
        { file, line: frontmatter.line },
        `Broken frontmatter, so none of its settings may apply: ${frontmatter.problem}`,
        fix,
      ),
    );
    return undefined;
  }
  if (frontmatter.guessedLine !== undefined) {
    const place = { file, line: frontmatter.guessedLine };
    report(
      warning("frontmatter", place, "This is not valid YAML, so OpenCode has to guess", "Put the value in quotes"),
    );
  }
  return { file, text, fields: frontmatter.fields, at: (...keys) => ({ file, line: frontmatter.lineOf(keys) }) };
}

export function readJson(file: string, report: ReportFinding): SourceFile | undefined {
  const text = readSourceText(file, report);
  if (text === undefined) return undefined;
  const config = { path: file, text };
  const locate = (failure: unknown): Place & { problem: string } => {
    const [, line = 1, problem = messageOf(failure)] =
      /^:(\d+):\d+: (.*)/s.exec(messageOf(failure).slice(file.length)) ?? [];
    return { file, line: Number(line), problem };
  };
  try {
    // Finding a line takes a parse, so it waits until a finding needs it.
    const at = (...keys: string[]): Place => ({
      file,
      get line() {
        return locate(configError(config, keys, "")).line;
      },
    });
    return { file, text, fields: parseConfig(config), at };
  } catch (failure) {
    const place = locate(failure);
    report(error("invalid-json", place, `Broken JSON: ${place.problem}`, "Correct the syntax here or just above"));
    return undefined;
  }
}

/** The part of a source under some keys, such as one agent of a config file. */
export function partOf(source: SourceFile, keys: readonly string[], fields: Fields): SourceFile {
  return { ...source, fields, at: (...inner) => source.at(...keys, ...inner) };
}

export function readSourceText(file: string, report: ReportFinding): string | undefined {
  const refuse = (message: string, fix: string): undefined =>
    void report(error("unreadable", startOf(file), message, fix));
  let bytes: Buffer;
  try {
    const stats = statSync(file);
    if (!stats.isFile()) return refuse("This is not a regular file", "Replace it with one");
    if (stats.size > MAX_MEGABYTES * 2 ** 20)
      return refuse(`Files over ${MAX_MEGABYTES} MB are not checked`, "Split it");
    bytes = readFileSync(file);
  } catch (failure) {
    return refuse(messageOf(failure), "Repair the link or the permissions, or remove the file");
  }
  const text = bytes.toString();
  return isUtf8(bytes) && !text.includes("\0") ? text : refuse("This is not UTF-8 text", "Save it as UTF-8");
}
