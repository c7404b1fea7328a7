// The tools there are: built in, the user's, and the repositories'. Later ones hide earlier ones of the same name.
import { join } from "node:path";
import { log } from "../../cli/output/log.ts";
import { messageOf, PatchlabError, UsageError } from "../../support/errors.ts";
import { homeFolder, stateFolder } from "../../support/paths.ts";
import { listYamlFiles, parseYaml, readYamlText } from "../../support/yaml.ts";
import type { ManifestFile } from "./schema.ts";
import { Manifest } from "./schema.ts";

export interface ToolEntry {
  readonly name: string;
  readonly displayName: string;
  readonly origin: "built-in" | "user" | "repository";
  readonly takesPrompt: boolean;
  /** Absent for a built-in. */
  readonly file?: ManifestFile;
}

const BUILT_IN: readonly ToolEntry[] = [
  { name: "opencode", displayName: "OpenCode", origin: "built-in", takesPrompt: true },
  { name: "shell", displayName: "A plain shell", origin: "built-in", takesPrompt: true },
];

/** A broken manifest is reported, and does not stop the others. */
export async function listTools(repositoryRoots: readonly string[]): Promise<ToolEntry[]> {
  const configHome = process.env.XDG_CONFIG_HOME || join(process.env.PATCHLAB_HOME || homeFolder(), ".config");
  const userFolders = [join(configHome, "patchlab/tools"), join(stateFolder(), "tools")];
  const [own, ...ofRepositories] = await Promise.all([
    readScope(userFolders),
    // A home folder that is a repository has no tools but the user's.
    ...repositoryRoots.map((root) =>
      readScope(
        [join(root, ".patchlab/tools")].filter((f) => !userFolders.includes(f)),
        root,
      ),
    ),
  ]);
  const all = [...BUILT_IN, ...own, ...ofRepositories.toReversed().flat()];
  return [...new Map(all.map((entry) => [entry.name, entry])).values()];
}

export async function findTool(name: string, repositoryRoots: readonly string[]): Promise<ToolEntry> {
  const tools = await listTools(repositoryRoots);
  const found = tools.find((tool) => tool.name === name);
  if (found) return found;
  throw new UsageError(`There is no tool named ${name}`, `The tools are ${tools.map((tool) => tool.name).join(", ")}`);
}

export function parseManifest({ text, path }: ManifestFile): Manifest {
  return parseYaml(Manifest, text, path);
}

async function readScope(folders: readonly string[], repository?: string): Promise<ToolEntry[]> {
  const entries: ToolEntry[] = [];
  for (const path of (await Promise.all(folders.map(listYamlFiles))).flat()) {
    try {
      entries.push(toEntry({ path, text: await readYamlText(path), repository }, entries));
    } catch (error) {
      log.warn(`Skipped a tool: ${messageOf(error)}`);
    }
  }
  return entries;
}

function toEntry(file: ManifestFile, siblings: readonly ToolEntry[]): ToolEntry {
  const {
    name,
    display_name: displayName,
    overrides_builtin: overrides,
    prompt_launch_command: prompt,
  } = parseManifest(file);
  const place = `${file.path}:${file.text.split("\n").findIndex((line) => line.startsWith("name")) + 1 || 1}`;
  const twin = siblings.find((entry) => entry.name === name);
  if (twin) throw new PatchlabError(`${place}: ${twin.file?.path} has the name ${name} too`);
  if (!overrides && BUILT_IN.some((entry) => entry.name === name)) {
    throw new PatchlabError(`${place}: ${name} is built in; to replace it, add overrides_builtin: true`);
  }
  return {
    name,
    displayName,
    origin: file.repository ? "repository" : "user",
    takesPrompt: prompt !== undefined,
    file,
  };
}
