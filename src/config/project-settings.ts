// `.patchlab.json`: which folders belong together, and what they need in the container.

import { join } from "node:path";
import { findNodeAtLocation, type JSONPath, type Node, type ParseError, parse, parseTree } from "jsonc-parser";
import * as v from "valibot";
import { PatchlabError } from "../support/errors.ts";
import type { Events } from "../support/events.ts";
import { readSettingsText } from "../support/files.ts";
import { describeMismatch } from "../support/mismatch.ts";
import { VariableName } from "../support/schemas.ts";
import { nameList } from "../support/text.ts";

export interface SourceOption {
  readonly path: string;
  readonly mount?: string;
}

export interface ProjectSettings {
  readonly path: string;
  readonly text: string;
  readonly sources: readonly SourceOption[];
  readonly systemPackages: readonly string[];
  readonly environment: Readonly<Record<string, string>>;
  /** Names whose values come from the host. */
  readonly hostVariables: readonly string[];
}

const CONTAINER_OWNED = ["PATH", "HOME", "USER"];
export const SettableVariable = v.pipe(
  VariableName,
  v.notValues(CONTAINER_OWNED, "the container keeps its own value of this variable"),
);
const NoMounts = v.optional(
  v.custom(
    (value) => !value || (Array.isArray(value) && value.length === 0),
    "mounts are refused: a volume would let the agent change this machine's files, and a socket would give it the engine. Use --copy or --host-port",
  ),
);

const NEEDS = {
  system_packages: v.optional(v.array(v.pipe(v.string(), v.regex(/^[a-z0-9][\w.+:=~-]*$/i, "not a package name"))), []),
  environment_variables: v.optional(
    v.lazy((value) => (Array.isArray(value) ? v.array(SettableVariable) : v.record(SettableVariable, v.string()))),
    [],
  ),
  volume_mounts: NoMounts,
  allow_socket_mount: NoMounts,
};

const Source = v.lazy((value) =>
  typeof value === "object"
    ? v.object({ path: v.string(), mount: v.optional(v.string()) })
    : v.pipe(
        v.string(({ received }) => `expected a path, or { "path": …, "mount": … }, but got ${received}`),
        v.transform((path) => ({ path })),
      ),
);

const FILE = {
  ...NEEDS,
  sources: v.optional(v.array(Source), []),
  requirements: v.optional(v.object(NEEDS), {}),
};

export async function readProjectSettings(folder: string, events: Events): Promise<ProjectSettings | undefined> {
  const path = join(folder, ".patchlab.json");
  const text = await readSettingsText(path);
  return text === undefined ? undefined : parseProjectSettings(text, path, events);
}

export function parseProjectSettings(text: string, path: string, events: Events): ProjectSettings {
  const errors: ParseError[] = [];
  const value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const mistake = (offset: number, problem: string): PatchlabError =>
    new PatchlabError(`${path}:${text.slice(0, offset).split("\n").length}: ${problem}`);
  if (errors[0]) throw mistake(errors[0].offset, "not valid JSON");
  const result = v.safeParse(v.object(FILE), value, { message: describeMismatch });
  if (!result.success) {
    const [issue] = result.issues;
    const keys = (issue.path ?? []).map(({ key }) => (typeof key === "number" ? key : String(key)));
    throw mistake(offsetOf(parseTree(text), keys), [keys.join("."), issue.message].filter(Boolean).join(": "));
  }
  const unknown = Object.keys(value).filter((key) => !Object.hasOwn(FILE, key) && key !== "$schema");
  if (unknown.length > 0) events.warn(`${path} has keys that mean nothing to patchlab: ${nameList(unknown)}`);

  const parts = [result.output, result.output.requirements];
  const variables = parts.map((part) => part.environment_variables);
  return {
    path,
    text,
    sources: result.output.sources,
    systemPackages: parts.flatMap((part) => part.system_packages),
    environment: Object.fromEntries(variables.flatMap((set) => (Array.isArray(set) ? [] : Object.entries(set)))),
    hostVariables: variables.flatMap((set) => (Array.isArray(set) ? set : [])),
  };
}

/** Where the deepest of `keys` that exists is written. */
function offsetOf(tree: Node | undefined, keys: JSONPath): number {
  if (!tree || keys.length === 0) return 0;
  return findNodeAtLocation(tree, keys)?.offset ?? offsetOf(tree, keys.slice(0, -1));
}
