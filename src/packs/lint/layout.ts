// Files and folders that look as if OpenCode loads them, and that it ignores.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { itemAt } from "../items.ts";
import { PROJECT_FOLDER } from "../target.ts";
import { error, type Finding, startOf, warning } from "./finding.ts";
import { type Inventory, SUBAGENT_FOLDER } from "./inventory.ts";

const RUN_FIX = "patchlab lint --fix does this";

export function checkLayout(inventory: Inventory): Finding[] {
  const { scope, folder, paths, configs } = inventory;
  const skillFolders = new Set(paths.filter((path) => itemAt(path)?.kind === "skill").map(dirname));
  // A file that the config names, as a prompt or a plugin, is used wherever it lies.
  const isNamedInConfig = (path: string): boolean => configs.some(({ text }) => text.includes(path));
  const strays = paths.filter((path) => !itemAt(path) && !isBelow(skillFolders, path) && !isNamedInConfig(path));
  const findings = strays.flatMap((path) => checkStray(join(folder, path), path) ?? []);

  const [config, nested] = [join(folder, "config.json"), join(folder, PROJECT_FOLDER)];
  if (scope === "project" && existsSync(config)) {
    const fix = `Move its settings to opencode.json, where the default agent is default_agent; ${RUN_FIX} for the agent`;
    findings.push(error("ignored-path", startOf(config), "OpenCode never reads a project's config.json", fix));
  }
  if (["agent", "agents", "skill", "skills"].some((name) => existsSync(join(nested, name)))) {
    const message = `OpenCode does not load ${PROJECT_FOLDER} from inside a config folder`;
    findings.push(error("ignored-path", startOf(nested), message, "Move its contents up one level"));
  }
  return findings;
}

function checkStray(file: string, path: string): Finding | undefined {
  const [top = "", ...rest] = path.split("/");
  const ignored = (message: string, fix: string): Finding => error("ignored-path", startOf(file), message, fix);
  const doubtful = (message: string, fix: string): Finding => warning("ignored-path", startOf(file), message, fix);
  const name = basename(path);

  if (SUBAGENT_FOLDER.test(path.toLowerCase()) && name.endsWith(".md")) {
    return ignored(`OpenCode ignores ${top}/`, `Move the file to agent/, with mode: subagent; ${RUN_FIX}`);
  }
  if (top !== top.toLowerCase() && itemAt([top.toLowerCase(), ...rest].join("/"))) {
    return ignored(
      `OpenCode ignores ${top}/ where file names are case-sensitive`,
      `Rename it to ${top.toLowerCase()}/`,
    );
  }
  if (/^(agent|command)s?\/.*\.(md|markdown|mdx|md\.txt|ya?ml|jsonc?)$/is.test(path)) {
    return doubtful(
      `OpenCode loads only .md files from ${top}/`,
      "Save it as Markdown with frontmatter, named NAME.md",
    );
  }
  if (/^skills?\/.+\/skills?\.md$/is.test(path))
    return ignored(`OpenCode looks for SKILL.md, not ${name}`, "Rename it to SKILL.md");
  if (/^skills?\/(?!README\.md$|SKILL\.md$)([^/_.][^/]*\/)?[^/]+\.md$/.test(path)) {
    return doubtful("OpenCode 1 loads a skill only from NAME/SKILL.md", `Move it to ${top}/NAME/SKILL.md`);
  }
  if (/^plugins?\/[^/]+\.[mc][jt]s$/.test(path)) {
    return doubtful("OpenCode loads only .js and .ts plugins", "Rename it to end in .js or .ts");
  }
  return undefined;
}

function isBelow(folders: ReadonlySet<string>, path: string): boolean {
  const parent = dirname(path);
  return parent !== "." && (folders.has(parent) || isBelow(folders, parent));
}
