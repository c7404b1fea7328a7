// The credentials that a manifest asks for.
import { dirname, posix, resolve } from "node:path";
import { log } from "../../cli/output/log.ts";
import { PatchlabError } from "../../support/errors.ts";
import { FileSet } from "../../support/file-set.ts";
import { isInside } from "../../support/files.ts";
import { homeFolder } from "../../support/paths.ts";
import { looksLikeToken, secretsInFile, secretsOf } from "../../support/secrets.ts";
import type { Manifest, ManifestFile } from "./schema.ts";
import { containerPathOf, homeOf } from "./schema.ts";

export interface Credentials {
  readonly environment: Readonly<Record<string, string>>;
  /** By path from the container's home. */
  readonly files: FileSet;
  /** Files staged in the home that belong outside it, as pairs of paths. */
  readonly moves: readonly (readonly [from: string, to: string])[];
  /** For people. */
  readonly names: readonly string[];
  readonly secrets: readonly string[];
}

export function noCredentials(): Credentials {
  return { environment: {}, files: new FileSet(), moves: [], names: [], secrets: [] };
}

export async function readCredentials(manifest: Manifest, file: ManifestFile): Promise<Credentials> {
  const { authentication } = manifest;
  if (authentication.method === "none") return noCredentials();
  if (authentication.method === "environment_variables")
    return { ...noCredentials(), ...readVariables(authentication.variable_names) };

  const files = new FileSet(file.repository);
  const moves: [string, string][] = [];
  const names: string[] = [];
  for (const [index, copy] of authentication.copies.entries()) {
    const hostPath = hostPathOf(copy.host, file);
    const target = containerPathOf(manifest, copy.container);
    const home = homeOf(manifest);
    const staged = isInside(home, target) ? posix.relative(home, target) : `.patchlab/outside/${index}`;
    if (!(await files.addFromHost(hostPath, staged))) {
      log.warn(`${manifest.display_name} gets no ${target}, because ${hostPath} cannot be read`);
      continue;
    }
    names.push(hostPath);
    if (!isInside(home, target)) moves.push([posix.join(home, staged), target]);
  }
  return {
    environment: {},
    files,
    moves,
    names,
    secrets: [...files.keys()].flatMap((path) => secretsInFile(files.text(path) ?? "")),
  };
}

/** An unset variable is named and left out. An empty one is passed. */
export function readVariables(wanted: readonly string[]): Pick<Credentials, "environment" | "names" | "secrets"> {
  const entries = wanted.flatMap((name): [string, string][] => {
    const value = process.env[name];
    if (value === undefined) log.warn(`${name} is not set, so the sandbox goes without it`);
    return value === undefined ? [] : [[name, value]];
  });
  return {
    environment: Object.fromEntries(entries),
    names: entries.map(([name]) => name),
    secrets: entries.flatMap(([name, value]) => (looksLikeToken(value) ? value : secretsOf(name, value))),
  };
}

function hostPathOf(written: string, { path }: ManifestFile): string {
  const expanded = written.replace(/^~|\$(\w+)|\$\{(\w+)\}/g, (_, bare?: string, braced?: string) => {
    const name = bare ?? braced ?? "HOME";
    const value = name === "HOME" ? homeFolder() : process.env[name];
    if (value === undefined) throw new PatchlabError(`${path} copies ${written}, but ${name} is not set`);
    return value;
  });
  return resolve(dirname(path), expanded);
}
