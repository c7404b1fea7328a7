// The packs that are embedded in the binary.
import * as v from "valibot";
import { parse } from "yaml";
import { readAssets } from "../support/embed.macro.ts" with { type: "macro" };
import { UsageError } from "../support/errors.ts";
import { type Fields, parseFrontmatter } from "./frontmatter.ts";
import { type ItemId, itemAt } from "./items.ts";

/** Text by path, relative to an OpenCode config folder. */
export type Files = Readonly<Record<string, string>>;

export interface Pack {
  readonly name: string;
  readonly description: string;
  readonly version: string;
  readonly defaultAgent: string;
  readonly items: readonly PackItem[];
  /** Still holding `{{folder}}` and `{{skill-table}}`. */
  readonly templates: Files;
}

export interface PackItem extends ItemId {
  readonly path: string;
  readonly isSubagent: boolean;
  readonly keywords: readonly string[];
}

const ASSETS: ReadonlyMap<string, Files> = byPack(readAssets("src/assets/packs", "*/**"));
const Manifest = v.strictObject({ description: v.string(), version: v.string(), defaultAgent: v.string() });
const WithKeywords = v.object({ metadata: v.object({ keywords: v.string() }) });

export const PACK_NAMES: readonly string[] = [...ASSETS.keys()];

export function findPack(name: string): Pack {
  const assets = ASSETS.get(name);
  if (!assets) throw new UsageError(`Unknown pack ${name}`, `The packs are: ${PACK_NAMES.join(", ")}`);
  return readPack(name, assets);
}

export function readPack(name: string, assets: Files): Pack {
  const { "pack.yaml": manifest = "", ...templates } = assets;
  const items = Object.entries(templates).flatMap(([path, text]) => {
    const item = itemAt(path);
    if (!item) return [];
    const frontmatter = parseFrontmatter(text);
    if ("problem" in frontmatter) throw new Error(`${name}/${path}:${frontmatter.line}: ${frontmatter.problem}`);
    const { fields } = frontmatter;
    return [{ ...item, path, isSubagent: fields.mode === "subagent", keywords: keywordsOf(fields) }];
  });
  return { name, ...v.parse(Manifest, parse(manifest)), items, templates };
}

/** `folder` is how the pack's prompts name the config folder that holds them. */
export function renderPack(pack: Pack, folder: string): Files {
  const rows = pack.items
    .filter(({ kind }) => kind === "skill")
    .map(({ name, keywords }) => `| \`${name}\` | ${keywords.join(", ")} |`);
  const table = ["| Skill | Keywords |", "|---|---|", ...rows].join("\n");
  const render = (template: string): string =>
    template
      .replaceAll("{{skill-table}}", () => table)
      // After a double quote the folder is inside a YAML string, and needs escaping.
      .replace(/("?)\{\{folder\}\}/g, (_, quote) => (quote ? JSON.stringify(folder).slice(0, -1) : folder));
  return Object.fromEntries(Object.entries(pack.templates).map(([path, template]) => [path, render(template)]));
}

/** A skill's keywords are one string, because the skill format allows only strings under `metadata`. */
export function keywordsOf(fields: Fields): string[] {
  const keywords = v.is(WithKeywords, fields) ? fields.metadata.keywords.split(",") : [];
  return keywords.map((keyword) => keyword.trim()).filter(Boolean);
}

/** The first folder of each path is its pack. */
function byPack(files: Files): Map<string, Files> {
  const packs = new Map<string, Files>();
  for (const [path, text] of Object.entries(files)) {
    const [pack = "", ...rest] = path.split("/");
    packs.set(pack, { ...packs.get(pack), [rest.join("/")]: text });
  }
  return packs;
}
