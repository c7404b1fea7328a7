// Values that OpenCode rejects, and keys that it forwards to the provider.
import * as v from "valibot";
import { nearest } from "../../support/nearest.ts";
import { error, type Finding, warning } from "./finding.ts";
import type { Inventory } from "./inventory.ts";
import { entriesOf, Mapping, partOf, type SourceFile } from "./source.ts";

const mappingOf = (value: v.GenericSchema): v.GenericSchema => v.pipe(Mapping, v.record(v.string(), value));
const fieldsOf = (entries: v.ObjectEntries): v.GenericSchema => v.pipe(Mapping, v.partial(v.object(entries)));

const Action = v.picklist(["allow", "ask", "deny"]);
const actionOr = (schema: v.GenericSchema): v.GenericSchema =>
  v.lazy((input) => (v.is(Mapping, input) ? schema : Action));
const WITHOUT_PATTERNS = ["todowrite", "question", "webfetch", "websearch", "doom_loop"];
const Permission = actionOr(
  v.objectWithRest(
    Object.fromEntries(WITHOUT_PATTERNS.map((tool) => [tool, v.optional(Action)])),
    actionOr(mappingOf(Action)),
  ),
);
const Steps = v.pipe(v.number(), v.integer(), v.minValue(1));
const COLOR = /^(#[0-9a-fA-F]{6}|primary|secondary|accent|success|warning|error|info)$/;

const AGENT_FIELDS = {
  description: v.string(),
  mode: v.picklist(["primary", "subagent", "all"]),
  model: v.string(),
  variant: v.string(),
  prompt: v.string(),
  temperature: v.number(),
  top_p: v.number(),
  steps: Steps,
  maxSteps: Steps,
  color: v.pipe(
    v.string(),
    v.regex(COLOR, ({ received }) => `${received} is not a colour that OpenCode knows`),
  ),
  hidden: v.boolean(),
  disable: v.boolean(),
  tools: mappingOf(v.boolean()),
  permission: Permission,
  options: Mapping,
};
const COMMAND_FIELDS = {
  description: v.string(),
  agent: v.string(),
  model: v.string(),
  variant: v.string(),
  subtask: v.boolean(),
};
// A Markdown agent's body replaces whatever its frontmatter says under `prompt`.
const MarkdownAgent = fieldsOf({ ...AGENT_FIELDS, prompt: v.unknown() });
const Command = fieldsOf(COMMAND_FIELDS);
const Config = fieldsOf({
  default_agent: v.string(),
  agent: mappingOf(fieldsOf(AGENT_FIELDS)),
  command: mappingOf(v.intersect([Command, v.object({ template: v.string() }, "a command needs a template")])),
  permission: Permission,
  tools: mappingOf(v.boolean()),
});

const FIXES: ReadonlyMap<unknown, string> = new Map([
  ["tools", "List each tool on its own line, as in write: false, or use permission"],
  ["color", 'Write a quoted colour such as "#3776ab", or primary, secondary, accent, success, warning, error or info'],
]);

/** Meant for the provider, and documented that way. */
const PROVIDER_OPTIONS = ["reasoningEffort", "reasoningSummary", "textVerbosity", "thinking", "thinkingConfig"];
const VERSION_2_KEYS: ReadonlyMap<string, string> = new Map([
  ["permissions", "permission"],
  ["system", "prompt"],
  ["disabled", "disable"],
  ["request", "options"],
]);
/** OpenCode fills these in before it looks at types. */
const PLACEHOLDER = /(^|\{)(env|file):/;

export function checkFields({ items, configs }: Inventory): Finding[] {
  const inMarkdown = items.flatMap(({ kind, path, source }) => {
    if (!source || path === undefined) return [];
    if (kind === "skill") return checkSkill(source);
    return kind === "command"
      ? checkValues(source, Command)
      : [...checkValues(source, MarkdownAgent), ...checkKeys(source)];
  });
  return [...inMarkdown, ...configs.flatMap(checkConfig)];
}

function checkConfig(config: SourceFile): Finding[] {
  const agentsUnder = (section: string): SourceFile[] =>
    entriesOf(config.fields[section]).flatMap(([name, fields]) =>
      v.is(Mapping, fields) ? [partOf(config, [section, name], fields)] : [],
    );
  const refusedByVersion1 = [config, ...agentsUnder("agents")].filter(({ fields }) => "permissions" in fields);
  return [
    ...checkValues(config, Config, (input) => typeof input === "string" && PLACEHOLDER.test(input)),
    ...agentsUnder("agent").flatMap(checkKeys),
    ...refusedByVersion1.map(checkVersion2Permissions),
  ];
}

function checkVersion2Permissions({ fields, at }: SourceFile): Finding {
  const place = at("permissions");
  const refusal = "OpenCode 1 rejects its whole config";
  const fix = "Write permission instead, with agents under agent: both versions read that";
  return Array.isArray(fields.permissions)
    ? warning("version-2-key", place, `Only OpenCode 2 reads permissions; ${refusal}`, fix)
    : error("version-2-key", place, `OpenCode 2 reads permissions only as a list; ${refusal}`, fix);
}

function checkValues(source: SourceFile, schema: v.GenericSchema, excuses?: (input: unknown) => boolean): Finding[] {
  const { issues = [] } = v.safeParse(schema, source.fields);
  return issues
    .filter(({ input }) => !excuses?.(input))
    .map(({ path = [], message, expected, input }) => {
      const keys = path.map(({ key }) => String(key));
      const problem = input === null ? "it has no value" : message.replace(/^Invalid \w+: E/, "e");
      const general = `Correct or remove it${expected === "string" && input !== undefined ? "; text may need quotes" : ""}`;
      const fix = FIXES.get(keys.findLast((key) => FIXES.has(key))) ?? general;
      const consequence = "OpenCode 1 rejects its whole config";
      return error("invalid-value", source.at(...keys), `${consequence} over ${keys.join(".")}: ${problem}`, fix);
    });
}

function checkKeys(agent: SourceFile): Finding[] {
  const known = ["name", ...Object.keys(AGENT_FIELDS)];
  const unknown = Object.keys(agent.fields).filter((key) => !known.includes(key) && !PROVIDER_OPTIONS.includes(key));
  return unknown.map((key) => {
    const portable = VERSION_2_KEYS.get(key);
    if (portable === undefined) {
      const meant = nearest(key, known) ?? "";
      const typo = meant.slice(0, 3) === key.slice(0, 3).toLowerCase() ? `Write ${meant} if you meant that. ` : "";
      const fix = `${typo}Remove it, or move it under options if it is for the provider`;
      return error("leaked-key", agent.at(key), `OpenCode does not know ${key}, and sends it to the provider`, fix);
    }
    const fix = `Write ${portable}, which both versions read`;
    if ("permission" in agent.fields && agent.file.endsWith(".md")) {
      return error("version-2-key", agent.at(key), `${key} makes OpenCode 2 discard this agent's permission`, fix);
    }
    return key === "permissions"
      ? error("version-2-key", agent.at(key), "OpenCode 1 ignores permissions, so what they deny still runs", fix)
      : warning("version-2-key", agent.at(key), `OpenCode 1 does not know ${key}`, fix);
  });
}

function checkSkill({ fields: { name, description }, at }: SourceFile): Finding[] {
  const findings: Finding[] = [];
  if (typeof name !== "string") {
    const fix = "Add name, with the folder's name as its value";
    findings.push(error("missing-field", at("name"), "OpenCode 1 drops a skill that has no name", fix));
  }
  const fix = "Add description: one line of text that says when to load the skill";
  if (description === undefined || description === "") {
    findings.push(
      warning("missing-field", at("description"), "The model is not told of a skill that has no description", fix),
    );
  } else if (typeof description !== "string") {
    findings.push(
      error("invalid-value", at("description"), "OpenCode drops a skill whose description is not text", fix),
    );
  }
  return findings;
}
