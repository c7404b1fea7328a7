// Cuts a project's compose files down to the wanted services. Compose would stop at the missing variables and files of
// the others, and would read any file of the host that a service names.

import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { join, posix, relative } from "node:path";
import * as v from "valibot";
import { type Document, isMap, type Node, parseAllDocuments, stringify, visit, YAMLMap } from "yaml";
import { PatchlabError } from "../../support/errors.ts";
import { unlessMissing } from "../../support/files.ts";
import { parseValue } from "../../support/json.ts";
import type { Folder } from "../folder.ts";

const Names = v.pipe(
  v.nullish(v.union([v.array(v.string()), v.record(v.string(), v.unknown())]), []),
  v.transform((names) => (Array.isArray(names) ? names : Object.keys(names))),
);
const Paths = v.union([v.string(), v.array(v.string())]);
const FileReference = v.union([v.string(), v.looseObject({ path: Paths })]);
const FileReferences = v.pipe(
  v.nullish(v.union([v.array(FileReference), FileReference]), []),
  v.transform((references) => [references].flat()),
);

const WrittenService = v.nullish(
  v.looseObject({
    env_file: FileReferences,
    extends: v.optional(v.union([v.string(), v.object({ service: v.string(), file: v.optional(v.string()) })])),
  }),
  {},
);
const WrittenFile = v.looseObject({
  include: FileReferences,
  services: v.nullish(v.record(v.string(), WrittenService), {}),
});
type WrittenFile = v.InferOutput<typeof WrittenFile>;
type WrittenService = v.InferOutput<typeof WrittenService>;

interface WrittenDocument {
  readonly name: string;
  readonly yaml: Document;
  readonly value: WrittenFile;
}

const SHARED_KEYS = ["include", "networks", "volumes", "configs", "secrets"];

export interface ComposeProject {
  /** Where the first file is, at which all relative paths start. */
  readonly folder: Folder;
  /** From that folder. */
  readonly files: readonly string[];
  /** Whether the sandbox gets the file at this path from the repository's root. */
  isCopied(path: string): Promise<boolean>;
}

export function listServices({ folder, files }: Pick<ComposeProject, "folder" | "files">): string[] {
  return [...new Set(files.flatMap((name) => Object.keys(folder.parse(name, "YAML", WrittenFile)?.services ?? {})))];
}

/** One for each document of the project's files. */
export async function selectServices(
  project: ComposeProject,
  wanted: readonly string[],
): Promise<{ name: string; text: string }[]> {
  const documents = project.files.flatMap((name) => read(project, name));
  const selected = new Set(wanted);
  for (const name of selected) {
    for (const { value } of documents) for (const other of neededBy(value.services[name])) selected.add(other);
  }
  const select = async ({ name, value, yaml }: WrittenDocument): Promise<{ name: string; text: string }> => {
    const kept = Object.entries(value.services).filter(([service]) => selected.has(service));
    await requireOwnImports(project, { ...value, services: Object.fromEntries(kept) }, "", new Set());
    // Edited as YAML, which keeps `!override` and the way that numbers are written.
    visit(yaml, { Alias: (_key, alias) => alias.resolve(yaml)?.clone() as Node });
    const pick = (path: readonly string[]): unknown => yaml.getIn(path, true);
    const services = new YAMLMap();
    for (const [service, settings] of kept) {
      const node = pick(["services", service]);
      if (!isMap(node)) continue;
      for (const [key, replacement] of Object.entries(await replacementsFor(project, service, settings)))
        node.set(key, replacement);
      services.set(service, node);
    }
    const shared = SHARED_KEYS.filter((key) => yaml.has(key)).map((key) => [key, pick([key])]);
    return { name, text: stringify({ ...Object.fromEntries(shared), services }, { merge: true }) };
  };
  return Promise.all(documents.map(select));
}

/** Follows links, and takes no path that compose would rewrite. */
export async function mayRead({ folder, isCopied }: ComposeProject, name: string): Promise<boolean> {
  if (/^[/~]|[$:]/.test(name) || !(await isCopied(folder.pathOf(name)))) return false;
  const { root } = folder.tree;
  const real = await unlessMissing(realpath(join(root, folder.pathOf(name))));
  return real !== undefined && isCopied(relative(root, real));
}

function read({ folder }: ComposeProject, name: string): WrittenDocument[] {
  const text = folder.text(name);
  if (text === undefined) throw new PatchlabError(`There is no compose file ${folder.pathOf(name)} in the repository`);
  return parseAllDocuments(text, { merge: true, intAsBigInt: true, logLevel: "silent" }).map((yaml) => {
    const [problem] = yaml.errors;
    if (problem) throw new PatchlabError(`${folder.pathOf(name)}: ${problem.message.replace(/:?\n.*/s, "")}`);
    return { name, yaml, value: parseValue(WrittenFile, yaml.toJS() ?? {}, folder.pathOf(name)) };
  });
}

function neededBy(service: WrittenService | undefined): string[] {
  if (!service) return [];
  const base = typeof service.extends === "string" ? { service: service.extends } : service.extends;
  const linked = [service.depends_on, service.links].flatMap((names) =>
    v.is(Names, names) ? v.parse(Names, names) : [],
  );
  return [...linked.map((name) => name.replace(/:.*/, "")), ...(base && !("file" in base) ? [base.service] : [])];
}

/** They are set and not deleted, since a service may inherit a key through `<<`. */
async function replacementsFor(project: ComposeProject, name: string, service: WrittenService): Promise<object> {
  const readable: string[] = [];
  for (const path of service.env_file.flatMap(pathsOf)) {
    if (await mayRead(project, path)) readable.push(path);
    else project.folder.ignore(path, `the service ${name} goes without it, as the sandbox does (--copy brings it in)`);
  }
  return {
    env_file: readable,
    profiles: [],
    ...(service.label_file ? { label_file: [] } : {}),
    // They all share the sandbox's network anyway.
    ...(String(service.network_mode).startsWith("service:") ? { network_mode: "bridge" } : {}),
  };
}

/** Files that are included or extended go to compose as they are, so all that they name must be the sandbox's. */
async function requireOwnImports(
  project: ComposeProject,
  from: WrittenFile,
  at: string,
  seen: Set<string>,
): Promise<void> {
  const require = async (folder: string, path: string): Promise<string> => {
    if (/^[/~]/.test(path) || !(await mayRead(project, posix.join(folder, path))))
      throw new PatchlabError(`The compose file uses ${path}, which is not among the files that the sandbox gets`);
    return posix.join(folder, path);
  };
  const extended = Object.values(from.services).flatMap(
    (one) => (typeof one.extends === "object" && one.extends.file) || [],
  );
  for (const reference of [...from.include, ...extended]) {
    if (typeof reference !== "string" && Object.keys(reference).length > 1)
      throw new PatchlabError(
        "The compose file's include has settings besides its path, which patchlab does not follow",
      );
    for (const path of pathsOf(reference)) {
      const name = await require(at, path);
      if (seen.has(name)) continue;
      const [documents, folder] = [read(project, name).map(({ value }) => value), posix.dirname(name)];
      const named = documents
        .flatMap(({ services }) => Object.values(services))
        .flatMap((one) => [...one.env_file, ...v.parse(FileReferences, one.label_file)]);
      // An included file is filled in from the `.env` beside it.
      const hasOwnVariables =
        from.include.includes(reference) &&
        existsSync(join(project.folder.tree.root, project.folder.pathOf(folder), ".env"));
      for (const file of [...named.flatMap(pathsOf), ...(hasOwnVariables ? [".env"] : [])]) await require(folder, file);
      for (const document of documents) await requireOwnImports(project, document, folder, seen.add(name));
    }
  }
}

function pathsOf(reference: v.InferOutput<typeof FileReference>): string[] {
  return typeof reference === "string" ? [reference] : [reference.path].flat();
}
