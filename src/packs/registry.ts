// `config/agent-metadata.json` lists a folder's agents and skills. Packs share it with each other and with the
// user, so it is edited entry by entry, and each entry follows its file.
import { join } from "node:path";
import * as v from "valibot";
import { readConfigFile } from "../opencode/config-file.ts";
import type { JsonObject } from "../opencode/config-text.ts";
import { type ConfigEdit, editConfig, parseConfig } from "../opencode/config-text.ts";
import type { FileChange, FilePlan, PlannedFile } from "../opencode/owned-files.ts";
import type { Pack, PackItem } from "./catalogue.ts";
import { contextId, type ItemId, itemAt, type Kind } from "./items.ts";

export const REGISTRY = "config/agent-metadata.json";
export const SECTIONS = ["agents", "subagents", "skills"] as const;
export type Section = (typeof SECTIONS)[number];

const HEADER = { schema_version: "1.0.0", description: "The agents, subagents and skills in this folder" };
const EMPTY = `${JSON.stringify(HEADER, null, 2)}\n`;
const Entries = v.fallback(v.record(v.string(), v.unknown()), {});

export function sectionOf({ kind }: ItemId, isSubagent: boolean): Section | undefined {
  if (kind === "agent") return isSubagent ? "subagents" : "agents";
  return kind === "skill" ? "skills" : undefined;
}

export function kindIn(section: Section): Kind {
  return section === "skills" ? "skill" : "agent";
}

/** The registry of a folder that holds this pack alone. */
export function registryText(pack: Pack): string {
  const edits = pack.items.flatMap((item) => setEntry(pack, item));
  return editConfig({ path: REGISTRY, text: EMPTY }, edits);
}

/** What carrying out `plan` means for the registry. `shipped` is empty when the pack is being removed. */
export async function planRegistry(pack: Pack, shipped: readonly PackItem[], plan: FilePlan): Promise<FileChange[]> {
  const path = join(plan.folder, REGISTRY);
  const file = await readConfigFile(path);
  const before = file.exists ? file.text : undefined;
  const entries = (section: Section): string[] => Object.keys(v.parse(Entries, file.config[section]));

  const editsFor = ({ name, action }: PlannedFile): ConfigEdit[] => {
    const id = itemAt(name);
    if (!id || action === "keep") return [];
    const listedIn = SECTIONS.filter((section) => kindIn(section) === id.kind && entries(section).includes(id.name));
    const item = shipped.find(({ kind, name }) => kind === id.kind && name === id.name);
    if (item && action === "none" && listedIn.length > 0) return [];
    const removals = listedIn.map((section) => ({ path: [section, id.name], value: undefined }));
    // Of two edits to one path, the later counts.
    return [...removals, ...(item ? setEntry(pack, item) : [])];
  };

  const edits = plan.files.flatMap(editsFor);
  if (edits.length === 0) return [];
  const text = editConfig({ path, text: before ?? EMPTY }, edits);
  const after = isEmptyAndOurs(parseConfig({ path, text })) ? undefined : text;
  return after === before ? [] : [{ path, before, after }];
}

function setEntry(pack: Pack, item: PackItem): ConfigEdit[] {
  const section = sectionOf(item, item.isSubagent);
  if (!section) return [];
  const common = { id: item.name, name: item.name, version: pack.version };
  const type = item.isSubagent ? "subagent" : "agent";
  const value: JsonObject =
    section === "skills"
      ? { ...common, triggers: item.keywords }
      : { ...common, category: pack.name, type, dependencies: dependenciesOf(pack, item) };
  return [{ path: [section, item.name], value }];
}

/** An agent depends on whatever its prompt names. */
function dependenciesOf(pack: Pack, agent: PackItem): string[] {
  const prompt = pack.templates[agent.path] ?? "";
  const isNamed = ({ kind, name }: PackItem): boolean =>
    prompt.includes(`\`${name}\``) || (kind === "skill" && prompt.includes("{{skill-table}}"));
  const items = pack.items.filter((item) => (item.isSubagent || item.kind === "skill") && isNamed(item));
  const contexts = Object.keys(pack.templates).filter((path) => contextId(path) && prompt.includes(path));
  return [
    ...items.map(({ kind, name }) => `${kind === "skill" ? "skill" : "subagent"}:${name}`),
    ...contexts.map((path) => `context:${contextId(path)}`),
  ];
}

function isEmptyAndOurs(registry: JsonObject): boolean {
  const filled = Object.entries(registry).filter(([, value]) => JSON.stringify(value) !== "{}");
  return Bun.deepEquals(Object.fromEntries(filled), HEADER);
}
