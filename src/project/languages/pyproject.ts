// The parts of `pyproject.toml` that decide the version of Python and what to install.

import * as v from "valibot";
import type { Folder } from "../folder.ts";

const Text = v.optional(v.string());
const Requirements = v.array(v.string());
const Table = v.record(v.string(), v.unknown());

const Pyproject = v.object({
  "build-system": v.optional(Table),
  project: v.optional(
    v.object({
      "requires-python": Text,
      dependencies: v.optional(Requirements, []),
      "optional-dependencies": v.optional(v.record(v.string(), Requirements), {}),
    }),
  ),
  "dependency-groups": v.optional(
    v.record(v.string(), v.array(v.union([v.string(), v.object({ "include-group": v.string() })]))),
    {},
  ),
  tool: v.optional(
    v.object({
      poetry: v.optional(
        v.object({
          dependencies: v.optional(v.object({ python: Text }), {}),
          group: v.optional(Table, {}),
          extras: v.optional(Table, {}),
        }),
      ),
      uv: v.optional(v.object({ "required-version": Text, workspace: v.optional(Table) })),
      pytest: v.optional(Table),
    }),
    {},
  ),
});
export type Pyproject = v.InferOutput<typeof Pyproject>;

export function readPyproject(folder: Folder): Pyproject {
  return folder.parse("pyproject.toml", "TOML", Pyproject) ?? v.parse(Pyproject, {});
}

/** The requirements of some dependency groups, and of those that they include. Only the newest pip can do this. */
export function groupRequirements({ "dependency-groups": groups }: Pyproject, names: readonly string[]): string[] {
  const requirements = new Set<string>();
  const wanted = new Set(names);
  // A set's iterator reaches what is added meanwhile, and each name once.
  for (const name of wanted) {
    for (const entry of (Object.hasOwn(groups, name) && groups[name]) || []) {
      if (typeof entry === "string") requirements.add(entry);
      else wanted.add(entry["include-group"]);
    }
  }
  return [...requirements];
}
