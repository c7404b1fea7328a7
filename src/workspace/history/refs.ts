// The branches and tags that go into a sandbox.

import type { Git } from "../git/git.ts";
import { toGitPath } from "../git/paths.ts";
import type { Repository } from "../repository.ts";

export interface Ref {
  /** In full, with one character for each byte. */
  readonly name: string;
  /** An annotated tag, or the commit itself. */
  readonly oid: string;
  readonly commit: string;
}

const USUAL_BASES = ["main", "master", "trunk", "develop"];

/** The branch that is checked out, and those that work is usually compared with, here and at `origin`. */
export async function listBranches(repository: Repository): Promise<Ref[]> {
  const format = "--format=%(refname) %(objectname) %(symref) %(HEAD)";
  const [output, configured] = await Promise.all([
    repository.host.bytes(["for-each-ref", format, "refs/heads", "refs/remotes/origin"]),
    repository.setting("init.defaultbranch"),
  ]);
  const rows = linesOf(output).map((line) => line.split(" "));
  const oids = new Map(rows.map(([name = "", oid = ""]) => [name, oid]));
  const current = rows.find((row) => row[3] === "*")?.[0]?.slice("refs/heads/".length);
  const ofOrigin = rows
    .find(([name]) => name === "refs/remotes/origin/HEAD")?.[2]
    ?.slice("refs/remotes/origin/".length);
  const names = new Set([current, ofOrigin, configured && toGitPath(configured), ...USUAL_BASES]);

  const branches: Ref[] = [];
  const add = (name: string, oid: string | undefined): void => {
    if (oid && !branches.some((other) => cannotCoexist(other.name, name))) branches.push({ name, oid, commit: oid });
  };
  for (const name of names) {
    if (!name || /^patchlab(\/|$)/.test(name)) continue;
    const [local, remote] = [`refs/heads/${name}`, `refs/remotes/origin/${name}`];
    // A clone of one branch, as in CI, has its base only at `origin`.
    add(local, oids.get(local) ?? oids.get(remote));
    add(remote, oids.get(remote));
  }
  return branches;
}

/** The `commit` of a tag on a tree or a blob is that object. */
export async function listTags(git: Git): Promise<Ref[]> {
  // It fails when there are none.
  const { stdout } = await git.attempt(["show-ref", "--tags", "--dereference"]);
  const tags = new Map<string, Ref>();
  for (const [oid = "", shown = ""] of linesOf(stdout).map((line) => line.split(" "))) {
    const name = shown.replace(/\^\{\}$/, "");
    tags.set(name, { name, oid: tags.get(name)?.oid ?? oid, commit: oid });
  }
  return [...tags.values()];
}

function cannotCoexist(a: string, b: string): boolean {
  return a.startsWith(`${b}/`) || b.startsWith(`${a}/`);
}

function linesOf(output: Buffer): string[] {
  return output.toString("latin1").split("\n").filter(Boolean);
}
