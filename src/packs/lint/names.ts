// How agents and skills are named, and what happens when two share a name.
import { relative } from "node:path";
import { error, type Finding, startOf, warning } from "./finding.ts";
import { type Inventory, type Item, namesOf, SUBAGENT_FOLDER } from "./inventory.ts";

const NAME = /^[a-z0-9]+(-[a-z0-9]+)*$/;

export function checkNames({ items, folder }: Inventory, global: Inventory | undefined): Finding[] {
  const inFiles = items.filter(({ path }) => path !== undefined);
  const firstInFolder = firstByName(inFiles);
  const firstInGlobal = firstByName(global?.items ?? []);
  return inFiles.flatMap((item) => {
    const findings = item.kind === "command" ? [] : [...checkFormat(item), ...checkMatch(item), ...checkMode(item)];
    const place = item.source?.at("name") ?? startOf(item.file);
    const twin = keysOf(item)
      .map((key) => firstInFolder.get(key))
      .find((first) => first !== item);
    if (twin) {
      const message = `${relative(folder, twin.file)} has the same name, and only one ${item.kind} can have it`;
      findings.push(error("duplicate-name", place, message, "Rename or remove one of them"));
    }
    const shadowed = keysOf(item)
      .map((key) => firstInGlobal.get(key))
      .find(Boolean);
    if (shadowed) {
      const message = `This ${item.kind} shadows the global ${shadowed.name} in ${shadowed.file}`;
      findings.push(warning("shadows-global", place, message, "Rename or remove one of them, unless that is intended"));
    }
    return findings;
  });
}

function checkFormat({ kind, name, file }: Item): Finding[] {
  if (name.split("/").every((part) => NAME.test(part))) return [];
  const valid = name.split("/").map(toValidName).join("/");
  const rename = kind === "skill" ? `Rename the folder to ${valid}` : `Rename the file to ${valid}.md`;
  const fix = name === "README" ? "Move it out: OpenCode loads every Markdown file here as an agent" : rename;
  const message = `The ${kind} name ${name} is not lowercase letters and digits joined by single hyphens`;
  return [error("name-format", startOf(file), message, fix)];
}

function checkMatch(item: Item): Finding[] {
  const [name, declared] = namesOf(item);
  if (declared === undefined || !item.source) return [];
  const message = `OpenCode 1 calls this ${item.kind} ${declared}, but by its path it is ${name}`;
  const report = item.kind === "skill" ? error : warning;
  return [report("name-mismatch", item.source.at("name"), message, `Write name: ${name}`)];
}

function checkMode({ path = "", source }: Item): Finding[] {
  if (!SUBAGENT_FOLDER.test(path) || !source || source.fields.mode === "subagent") return [];
  return [error("subagent-mode", source.at("mode"), "Only its mode makes an agent a subagent", "Write mode: subagent")];
}

function toValidName(name: string): string {
  const words = name
    .normalize("NFD")
    .replace(/\p{M}/gu, "")
    .replace(/([a-z])([A-Z])/g, "$1-$2")
    .toLowerCase();
  return (words.match(/[a-z0-9]+/g) ?? ["a-latin-name"]).join("-");
}

function keysOf(item: Item): string[] {
  return namesOf(item).map((name) => `${item.kind}:${name}`);
}

function firstByName(items: readonly Item[]): Map<string, Item> {
  return new Map(items.toReversed().flatMap((item) => keysOf(item).map((key) => [key, item])));
}
