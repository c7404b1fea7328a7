// The credentials that a manifest asks for.

import { dirname, posix, resolve } from "node:path";
import { PatchlabError } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import { FileSet } from "../../support/file-set.ts";
import { isInside } from "../../support/files.ts";
import { homeFolder } from "../../support/paths.ts";
import { secretsInFile } from "../../support/secrets.ts";
import type { ManifestFile } from "../../tools/registry.ts";
import { readVariables } from "../host-variables.ts";
import type { Manifest } from "./schema.ts";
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

export async function readCredentials(manifest: Manifest, file: ManifestFile, events: Events): Promise<Credentials> {
  const { authentication } = manifest;
  if (authentication.method === "none") return noCredentials();
  if (authentication.method === "environment_variables")
    return { ...noCredentials(), ...readVariables(authentication.variable_names, events) };

  const files = new FileSet(file.repository);
  const moves: [string, string][] = [];
  const names: string[] = [];
  for (const [index, copy] of authentication.copies.entries()) {
    const hostPath = hostPathOf(copy.host, file);
    const target = containerPathOf(manifest, copy.container);
    const home = homeOf(manifest);
    const staged = isInside(home, target) ? posix.relative(home, target) : `.patchlab/outside/${index}`;
    if (!(await files.addFromHost(hostPath, staged))) {
      events.warn(`${manifest.display_name} gets no ${target}, because ${hostPath} cannot be read`);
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

function hostPathOf(written: string, { path }: ManifestFile): string {
  const expanded = written.replace(/^~|\$(\w+)|\$\{(\w+)\}/g, (_, bare?: string, braced?: string) => {
    const name = bare ?? braced ?? "HOME";
    const value = name === "HOME" ? homeFolder() : process.env[name];
    if (value === undefined) throw new PatchlabError(`${path} copies ${written}, but ${name} is not set`);
    return value;
  });
  return resolve(dirname(path), expanded);
}
