// The files of mise, asdf and SDKMAN, which pin many tools at once.

import * as v from "valibot";
import type { Folder } from "./folder.ts";

export interface ManagedTool {
  readonly file: string;
  readonly name: string;
  readonly version: string;
}

/** In mise's own order of precedence. */
const MISE_FILES = [
  "mise.local.toml",
  ".mise.local.toml",
  "mise.toml",
  ".mise.toml",
  "mise/config.toml",
  ".mise/config.toml",
  ".config/mise.toml",
  ".config/mise/config.toml",
];

const MiseVersion = v.union([
  v.string(),
  v.pipe(v.number(), v.transform(String)),
  v.pipe(
    v.object({ version: v.optional(v.string(), "latest") }),
    v.transform(({ version }) => version),
  ),
]);
const MiseFile = v.object({
  tools: v.optional(v.record(v.string(), v.union([v.array(MiseVersion), MiseVersion])), {}),
});

/** Those of this folder alone. Where a file gives several versions, the first is the one in use. */
export function managedTools(folder: Folder): ManagedTool[] {
  const mise = MISE_FILES.flatMap((file) =>
    Object.entries(folder.parse(file, "TOML", MiseFile)?.tools ?? {}).map(([name, versions]) => ({
      file,
      // Without its backend, as in `core:node` or `aqua:astral-sh/uv`.
      name: name.replace(/^(core:|npm:|pipx:|(aqua|asdf|ubi|github):.*\/)/, ""),
      version: ([versions].flat()[0] ?? "").replace(/^prefix:/, ""),
    })),
  );
  const fromLines = (file: string, separator: RegExp): ManagedTool[] =>
    folder.lines(file).map((line) => {
      const [name = "", version = ""] = line.split(separator);
      return { file, name, version };
    });
  return [...mise, ...fromLines(".tool-versions", /\s+/), ...fromLines(".sdkmanrc", /\s*=\s*/)];
}

/** The nearest pin of a package manager, where that is a number. */
export function managedVersion(folder: Folder, name: string): string | undefined {
  const version = folder.lineage.flatMap(managedTools).find((tool) => tool.name === name)?.version;
  return version && /^\d+(\.\d+){0,2}$/.test(version) ? version : undefined;
}
