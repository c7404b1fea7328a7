// Cuts a project's compose files down to the wanted services. Compose would stop at the missing variables and files of
// the others, and would read any file of the host that a service names.

import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { join, posix, relative } from "node:path";
import * as v from "valibot";
import { parseDocument } from "yaml";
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

/** One document for each of the project's files. */
export async function selectServices(project: ComposeProject, wanted: readonly string[]): Promise<object[]> {
  const documents = project.files.map((name) => read(project, name));
  const selected = new Set(wanted);
  for (const name of selected) {
    for (const { services } of documents) for (const other of neededBy(services[name])) selected.add(other);
  }
  const select = async (document: WrittenFile): Promise<object> => {
    const kept = Object.entries(document.services).filter(([name]) => selected.has(name));
    await requireOwnImports(project, { ...document, services: Object.fromEntries(kept) }, "", new Set());
    const services = await Promise.all(kept.map(async ([name, one]) => [name, await withOwnFiles(project, name, one)]));
    const { include, networks, volumes, configs, secrets } = document;
    const imports = include.length > 0 ? { include } : {};
    return { ...imports, networks, volumes, configs, secrets, services: Object.fromEntries(services) };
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

function read({ folder }: ComposeProject, name: string): WrittenFile {
  const text = folder.text(name);
  if (text === undefined) throw new PatchlabError(`There is no compose file ${folder.pathOf(name)} in the repository`);
  const document = parseDocument(text, { merge: true, logLevel: "silent" });
  const [problem] = document.errors;
  if (problem) throw new PatchlabError(`${folder.pathOf(name)}: ${problem.message.replace(/:?\n.*/s, "")}`);
  return parseValue(WrittenFile, document.toJS() ?? {}, folder.pathOf(name));
}

function neededBy(service: WrittenService | undefined): string[] {
  if (!service) return [];
  const base = typeof service.extends === "string" ? { service: service.extends } : service.extends;
  const linked = [service.depends_on, service.links].flatMap((names) =>
    v.is(Names, names) ? v.parse(Names, names) : [],
  );
  return [...linked.map((name) => name.replace(/:.*/, "")), ...(base && !("file" in base) ? [base.service] : [])];
}

async function withOwnFiles(project: ComposeProject, name: string, service: WrittenService): Promise<object> {
  const { env_file: references, profiles: _, label_file: __, network_mode: network, ...rest } = service;
  const readable: string[] = [];
  for (const path of references.flatMap(pathsOf)) {
    if (await mayRead(project, path)) readable.push(path);
    else project.folder.ignore(path, `the service ${name} goes without it, as the sandbox does (--copy brings it in)`);
  }
  // They all share the sandbox's network anyway.
  const shared = String(network).startsWith("service:") ? {} : { network_mode: network };
  return { ...rest, ...shared, env_file: readable };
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
      const [document, folder] = [read(project, name), posix.dirname(name)];
      const named = Object.values(document.services).flatMap((one) => [
        ...one.env_file,
        ...v.parse(FileReferences, one.label_file),
      ]);
      // An included file is filled in from the `.env` beside it.
      const hasOwnVariables =
        from.include.includes(reference) &&
        existsSync(join(project.folder.tree.root, project.folder.pathOf(folder), ".env"));
      for (const file of [...named.flatMap(pathsOf), ...(hasOwnVariables ? [".env"] : [])]) await require(folder, file);
      await requireOwnImports(project, document, folder, seen.add(name));
    }
  }
}

function pathsOf(reference: v.InferOutput<typeof FileReference>): string[] {
  return typeof reference === "string" ? [reference] : [reference.path].flat();
}
