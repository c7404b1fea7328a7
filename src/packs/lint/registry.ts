// Whether `config/agent-metadata.json` still describes the folder.
import * as v from "valibot";
import { keywordsOf } from "../catalogue.ts";
import { kindIn, SECTIONS, type Section, sectionOf } from "../registry.ts";
import { error, type Finding, warning } from "./finding.ts";
import { type Inventory, type Item, namesOf, SUBAGENT_FOLDER } from "./inventory.ts";
import { entriesOf, Mapping, partOf, type SourceFile } from "./source.ts";
import type { Referent, Surroundings } from "./surroundings.ts";

const Strings = v.fallback(v.array(v.string()), []);
const DEPENDENCY_KINDS: ReadonlyMap<string, Referent> = new Map([
  ["agent", "agent"],
  ["subagent", "agent"],
  ["skill", "skill"],
  ["context", "context"],
]);

export function checkRegistry({ registry, items }: Inventory, around: Surroundings): Finding[] {
  if (!registry) return [];
  const listed = new Set<Item>();
  const findings = SECTIONS.flatMap((section) => {
    const entries = registry.fields[section] ?? {};
    if (!v.is(Mapping, entries)) {
      return [error("registry", registry.at(section), `${section} is not an object`, "Key its entries by name")];
    }
    return entriesOf(entries).flatMap(([name, fields]) => {
      const entry = partOf(registry, [section, name], v.is(Mapping, fields) ? fields : {});
      const kind = kindIn(section);
      const matching = items.filter((item) => item.kind === kind && namesOf(item).includes(name));
      for (const item of matching) listed.add(item);
      if (matching[0]) return [...checkEntry(entry, section, name, matching[0]), ...checkDependencies(entry, around)];
      return [
        error("registry", entry.at(), `This folder has no ${kind} named ${name}`, "Remove the entry, or add the file"),
      ];
    });
  });
  const unlisted = items.flatMap((item) => {
    const section = item.path === undefined || listed.has(item) ? undefined : sectionFor(item);
    return section
      ? [warning("registry", registry.at(section), `${item.path} is not listed`, `Add "${item.name}" under ${section}`)]
      : [];
  });
  return [...findings, ...unlisted];
}

function checkEntry({ fields, at }: SourceFile, section: Section, name: string, item: Item): Finding[] {
  const findings: Finding[] = [];
  if (fields.id !== undefined && fields.id !== name) {
    findings.push(error("registry", at("id"), "The id differs from the entry's key", `Write "id": "${name}"`));
  }
  if (!item.source) return findings;
  if (section !== sectionFor(item)) {
    const fix = `Move the entry to ${sectionFor(item)}, or change the agent's mode`;
    findings.push(
      error("registry", at(), `${name} is under ${section}, but its mode is ${item.source.fields.mode ?? "all"}`, fix),
    );
  }
  const keywords = keywordsOf(item.source.fields);
  if (keywords.length > 0 && !Bun.deepEquals(new Set(keywords), new Set(v.parse(Strings, fields.triggers)))) {
    const fix = `Write "triggers": ${JSON.stringify(keywords)}`;
    findings.push(warning("registry", at("triggers"), `The triggers differ from the keywords in ${item.path}`, fix));
  }
  return findings;
}

function checkDependencies({ fields, at }: SourceFile, around: Surroundings): Finding[] {
  return v.parse(Strings, fields.dependencies).flatMap((dependency) => {
    const [, prefix = "", name = ""] = /^(\w+):([^*]+)$/.exec(dependency) ?? [];
    const kind = DEPENDENCY_KINDS.get(prefix);
    return kind
      ? around.checkReference(kind, kind === "context" ? name.replaceAll("/", "-") : name, at("dependencies"))
      : [];
  });
}

function sectionFor(item: Item): Section | undefined {
  return sectionOf(item, item.source?.fields.mode === "subagent" || SUBAGENT_FOLDER.test(item.path ?? ""));
}
