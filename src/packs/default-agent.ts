// Makes a pack's agent the default where the user has chosen none, and takes back only that.
import { basename, dirname, join } from "node:path";
import * as v from "valibot";
import { type ConfigLocation, NEW_CONFIG, readConfigFile, readConfigFiles } from "../opencode/config-file.ts";
import { configError, editConfig } from "../opencode/config-text.ts";
import type { FileChange } from "../opencode/owned-files.ts";
import { RECORD_FOLDER } from "../opencode/owned-files-record.ts";
import type { Environment } from "../support/process.ts";
import type { Pack } from "./catalogue.ts";
import { CONFIG_NAMES, configPathIn, foldersUpToRepository, globalTarget, type Target } from "./target.ts";

export interface ChosenAgent {
  readonly agent: string;
  readonly path: string;
  readonly scope: Target["scope"];
}

/** Says which setting was ours. It sits beside the record of the pack's files. */
const Note = v.object({
  format_version: v.literal(1),
  default_agent: v.string(),
  config_file: v.picklist(CONFIG_NAMES),
  created_file: v.boolean(),
});
type Note = v.InferOutput<typeof Note>;

/** The default agent in force for a folder. A project inherits the global one. */
export async function findDefaultAgent(target: Target, env?: Environment): Promise<ChosenAgent | undefined> {
  const projects = target.scope === "project" ? foldersUpToRepository(dirname(target.folder)) : [];
  const locations: ConfigLocation[] = projects.map((folder) => ({ scope: "project", folder }));
  for (const location of [...locations, globalTarget(env)]) {
    for (const { path, config } of (await readConfigFiles(location)).reverse()) {
      if (typeof config.default_agent === "string") return { agent: config.default_agent, path, scope: location.scope };
    }
  }
  return undefined;
}

export async function planSetDefault(pack: Pack, { folder }: Target): Promise<FileChange[]> {
  // We set it once before, so its absence is the user's choice.
  if (await readNote(pack, folder)) return [];
  const file = await readConfigFile(configPathIn(folder));
  const after = editConfig(file, [{ path: ["default_agent"], value: pack.defaultAgent }]);
  const note: Note = {
    format_version: 1,
    default_agent: pack.defaultAgent,
    config_file: basename(file.path),
    created_file: !file.exists,
  };
  return [
    { path: file.path, before: file.exists ? file.text : undefined, after },
    { path: notePath(pack, folder), before: undefined, after: `${JSON.stringify(note, null, 2)}\n` },
  ];
}

export async function planUnsetDefault(pack: Pack, { folder }: Target): Promise<FileChange[]> {
  const stored = await readNote(pack, folder);
  if (!stored) return [];
  const { note, text } = stored;
  const forget = { path: notePath(pack, folder), before: text, after: undefined };
  const file = await readConfigFile(join(folder, note.config_file));
  if (file.config.default_agent !== note.default_agent) return [forget];
  const edited = editConfig(file, [{ path: ["default_agent"], value: undefined }]);
  const isOnlyOurs = note.created_file && edited.replaceAll("\r\n", "\n") === NEW_CONFIG;
  return [{ path: file.path, before: file.text, after: isOnlyOurs ? undefined : edited }, forget];
}

function notePath(pack: Pack, folder: string): string {
  return join(folder, RECORD_FOLDER, "packs", `${pack.name}.json`);
}

async function readNote(pack: Pack, folder: string): Promise<{ note: Note; text: string } | undefined> {
  const file = await readConfigFile(notePath(pack, folder));
  if (!file.exists) return undefined;
  const note = v.safeParse(Note, file.config);
  if (note.success) return { note: note.output, text: file.text };
  throw configError(file, [], `damaged, or written by a newer patchlab: ${note.issues[0].message}`);
}
