// References to agents, skills, context and files that are not there.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { contextId } from "../items.ts";
import type { Rule } from "./finding.ts";
import { error, type Finding, type Place, warning } from "./finding.ts";
import { IGNORE_COMMENT } from "./ignore.ts";
import { type Inventory, type Item, namesOf } from "./inventory.ts";
import { entriesOf, Mapping, readSourceText, type SourceFile } from "./source.ts";
import { resolvePath, type Surroundings } from "./surroundings.ts";

const SKILL_CALL = /\bskill\(\s*(?:\{\s*)?(?:(?:name|id)\s*[=:]\s*)?["']([a-z0-9][\w-]*)["']/g;
const SUBAGENT_CALL = /\bsubagent_type["']?\s*[=:]\s*["']([a-z0-9][\w/-]*)["']/g;
/** A bare `context/…` counts only when it is quoted or linked. */
const CONTEXT_PATH = /(?:\.opencode\/|(?<=[`(]))(context\/[\p{L}\p{M}\p{N}_./-]+\.md)\b/gu;
const SKILL_FILE = /(?<=[`(])(?:\.\/)?(references\/[\p{L}\p{M}\p{N}_./-]+\.md)\b/gu;
const FILE_PLACEHOLDER = /\{file:([^}]+)\}/g;
const UNQUOTED_PLACEHOLDER = /(?<!`)(\{(?:file|env):[^}\s]+\})/g;

export function checkReferences(inventory: Inventory, around: Surroundings): Finding[] {
  const { folder, items, configs, paths } = inventory;
  const findings = [
    ...items.flatMap((item) => checkItem(item, around)),
    ...configs.flatMap((config) => [
      ...checkDefaultAgent(config, around),
      ...checkPermissions(config, around),
      ...checkFilePlaceholders(config, around),
    ]),
  ];
  const prompts = items.flatMap(({ kind, path, source }) => (path && source ? [{ ...source, kind }] : []));
  const contexts = paths.filter(contextId).map((path) => {
    const file = join(folder, path);
    return { file, text: readSourceText(file, (finding) => findings.push(finding)) ?? "" };
  });
  return [...findings, ...[...prompts, ...contexts].flatMap((prose) => checkProse(prose, inventory, around))];
}

function checkItem({ kind, path, file, source }: Item, around: Surroundings): Finding[] {
  if (!source) return [];
  if (kind === "command") {
    const { agent } = source.fields;
    return isLiteral(agent) ? around.checkReference("agent", agent, source.at("agent")) : [];
  }
  if (kind === "skill") {
    return matchesIn(source, SKILL_FILE)
      .filter(([reference]) => !existsSync(join(dirname(file), reference)))
      .map(([reference, place]) =>
        warning("dangling-file", place, `This skill has no ${reference}`, unlessExample("dangling-file")),
      );
  }
  const unexpanded = (path ? matchesIn(source, UNQUOTED_PLACEHOLDER) : []).map(([placeholder, place]) => {
    const message = `OpenCode fills in ${placeholder} only in JSON config, so here it stays as it is`;
    return warning(
      "unexpanded-placeholder",
      place,
      message,
      "Write the text here, or define the agent in opencode.json",
    );
  });
  return [...checkPermissions(source, around), ...unexpanded];
}

function checkDefaultAgent(config: SourceFile, around: Surroundings): Finding[] {
  const name = config.fields.default_agent;
  if (!isLiteral(name)) return [];
  const place = config.at("default_agent");
  const definitions = around.items.filter((item) => item.kind === "agent" && namesOf(item).includes(name));
  if (definitions.map(({ source }) => source?.fields.mode).find(Boolean) !== "subagent") {
    return around.checkReference("agent", name, place);
  }
  return [error("subagent-mode", place, `${name} is a subagent, so it cannot be the default`, "Name a primary agent")];
}

/** Only warnings: a rule for a name that is not there does no harm, and a global one may be meant for some project. */
function checkPermissions(source: SourceFile, around: Surroundings): Finding[] {
  const { permission } = source.fields;
  if (!v.is(Mapping, permission)) return [];
  const check = (tool: string, kind: "agent" | "skill"): Finding[] =>
    entriesOf(permission[tool])
      .filter(([name, action]) => isLiteral(name) && action !== "deny")
      .flatMap(([name]) => around.checkReference(kind, name, source.at("permission", tool, name)));
  return [...check("task", "agent"), ...check("skill", "skill")].map((finding) => ({
    ...finding,
    severity: "warning",
  }));
}

function checkFilePlaceholders({ file, text }: SourceFile, { home }: Surroundings): Finding[] {
  // OpenCode skips a line that is all comment, but not a comment that follows a value.
  return matchesIn({ file, text: text.replace(/^\uFEFF?[ \t]*\/\/.*/gm, "") }, FILE_PLACEHOLDER)
    .filter(([path]) => isLiteral(path) && !existsSync(resolvePath(path, dirname(file), home)))
    .map(([path, place]) => {
      const message = `${path} does not exist, which stops OpenCode 1 and leaves the value empty in OpenCode 2`;
      return error(
        "dangling-file",
        place,
        message,
        "Add the file, or correct the path, which starts at this file's folder",
      );
    });
}

type Prose = Pick<SourceFile, "file" | "text"> & Partial<Pick<Item, "kind">>;

function checkProse(prose: Prose, { scope, folder }: Inventory, around: Surroundings): Finding[] {
  // In the global folder, `.opencode/` means that of whichever project is open.
  const text =
    scope === "global" ? prose.text.replaceAll(".opencode/", "…/").replaceAll(folder, ".opencode") : prose.text;
  const missingContext = matchesIn({ ...prose, text }, CONTEXT_PATH).filter(
    ([path]) => !existsSync(join(folder, path)),
  );
  return [
    ...matchesIn(prose, SKILL_CALL).flatMap(([name, place]) => around.checkReference("skill", name, place)),
    ...matchesIn(prose, SUBAGENT_CALL).flatMap(([name, place]) => around.checkReference("agent", name, place)),
    ...missingContext.map(([path, place]) =>
      prose.kind === "skill"
        ? warning("dangling-context", place, `There is no ${path}`, unlessExample("dangling-context"))
        : error("dangling-context", place, `There is no ${path}`, "Add it, or correct the path"),
    ),
  ];
}

/** A skill teaches, so a path in it may well be an example. */
function unlessExample(rule: Rule): string {
  return `Add it, or correct the path. If it is only an example, add <!-- ${IGNORE_COMMENT} ${rule} --> to this file`;
}

/** The first group of each match, and where it stands. */
function matchesIn({ file, text }: Prose, pattern: RegExp): [string, Place][] {
  return text
    .split("\n")
    .flatMap((content, index) =>
      [...content.matchAll(pattern)].map((match): [string, Place] => [match[1] ?? "", { file, line: index + 1 }]),
    );
}

/** Neither a glob nor a placeholder. */
function isLiteral(name: unknown): name is string {
  return typeof name === "string" && name !== "" && !/[*?{]|^(env|file):/.test(name);
}
