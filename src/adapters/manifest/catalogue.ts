// Finds the manifests of the user and of the repositories.

import { join } from "node:path";
import { messageOf, PatchlabError } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import { homeFolder, stateFolder } from "../../support/paths.ts";
import { displayCommand } from "../../support/text.ts";
import { listYamlFiles, readYamlText } from "../../support/yaml.ts";
import type { BuiltInTool, ManifestFile, ToolEntry } from "../../tools/registry.ts";
import { providerVariables } from "./provider.ts";
import type { Manifest } from "./schema.ts";
import { parseManifest } from "./schema.ts";

/** A broken manifest is reported, and does not stop the others. */
export async function listTools(
  builtIns: readonly BuiltInTool[],
  repositoryRoots: readonly string[],
  events: Events,
): Promise<ToolEntry[]> {
  const readScope = async (folders: readonly string[], repository?: string): Promise<ToolEntry[]> => {
    const entries: ToolEntry[] = [];
    for (const path of (await Promise.all(folders.map(listYamlFiles))).flat()) {
      try {
        entries.push(toEntry({ path, text: await readYamlText(path), repository }, entries, builtIns));
      } catch (error) {
        events.warn(`Skipped a tool: ${messageOf(error)}`);
      }
    }
    return entries;
  };

  const configHome = process.env.XDG_CONFIG_HOME || join(process.env.PATCHLAB_HOME || homeFolder(), ".config");
  const userFolders = [join(configHome, "patchlab/tools"), join(stateFolder(), "tools")];
  // A home folder that is a repository has no tools but the user's.
  const foldersOf = (root: string): string[] =>
    [join(root, ".patchlab/tools")].filter((folder) => !userFolders.includes(folder));
  const [own, ...ofRepositories] = await Promise.all([
    readScope(userFolders),
    ...repositoryRoots.map((root) => readScope(foldersOf(root), root)),
  ]);
  const all = [...builtIns.map(builtInEntry), ...own, ...ofRepositories.toReversed().flat()];
  return [...new Map(all.map((entry) => [entry.name, entry])).values()];
}

function builtInEntry({ name, displayName }: BuiltInTool): ToolEntry {
  return { name, displayName, origin: "built-in", takesPrompt: true, effects: [] };
}

function toEntry(file: ManifestFile, siblings: readonly ToolEntry[], builtIns: readonly BuiltInTool[]): ToolEntry {
  const manifest = parseManifest(file);
  const { name } = manifest;
  const place = `${file.path}:${file.text.split("\n").findIndex((line) => line.startsWith("name")) + 1 || 1}`;
  const twin = siblings.find((entry) => entry.name === name);
  if (twin) throw new PatchlabError(`${place}: ${twin.manifest?.path} has the name ${name} too`);
  if (!manifest.overrides_builtin && builtIns.some((tool) => tool.name === name && !tool.yieldsName)) {
    throw new PatchlabError(`${place}: ${name} is built in; to replace it, add overrides_builtin: true`);
  }
  return {
    name,
    displayName: manifest.display_name,
    origin: file.repository ? "repository" : "user",
    takesPrompt: manifest.prompt_launch_command !== undefined,
    manifest: file,
    effects: effectsOf(manifest),
  };
}

/** The user's approval is stored with a hash of these lines, so rewording one asks every user again. */
function effectsOf(manifest: Manifest): string[] {
  const { name, authentication, dockerfile } = manifest;
  const verb = manifest.overrides_builtin ? "replace the built-in" : "define the";
  const commands = [
    manifest.validation?.command,
    manifest.launch_command,
    manifest.prompt_launch_command,
    manifest.prompt_resume_launch_command,
  ];
  const variables = [
    ...("variable_names" in authentication ? authentication.variable_names : []),
    ...Object.values(providerVariables(manifest) ?? {}),
  ];
  const copies = "copies" in authentication ? authentication.copies : [];
  return [
    `${verb} tool ${name}, on ${manifest.base_image ?? "the project's image"} as ${manifest.image_user}`,
    ...dockerfile.install.map((line) => `build its image with: ${line}`),
    ...commands.flatMap((argv) => (argv ? [`run: ${displayCommand(argv)}`] : [])),
    ...variables.map((variable) => `read your variable ${variable}`),
    ...copies.map(({ host }) => `copy ${host} in`),
  ];
}
