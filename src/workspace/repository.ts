import { existsSync, statSync } from "node:fs";
import { appendFile, mkdir, readFile, realpath, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { PatchlabError } from "../support/errors.ts";
import { unlessMissing, writeAtomically } from "../support/files.ts";
import type { Environment } from "../support/process.ts";
import { displayCommand, lastLines } from "../support/text.ts";
import { Git } from "./git/git.ts";
import { foldersDownTo, quotePath, toGitPath } from "./git/paths.ts";

/** A folder that the user named, and the repository around it. */
export interface Source {
  readonly root: string;
  /** From the root, without slashes at the ends; empty for the root itself. */
  readonly folder: string;
  readonly head: string;
  /** The same for all worktrees of one repository. */
  readonly gitFolder: string;
}

export interface Identity {
  readonly name: string;
  readonly email: string;
}

/** Allows no protocol, so that a partial clone downloads nothing behind our back. */
export const OFFLINE: Environment = { GIT_ALLOW_PROTOCOL: "none" };

export function authoredBy({ name, email }: Identity): Environment {
  return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
}

export async function findSource(path: string): Promise<Source> {
  const folder = await unlessMissing(realpath(path));
  if (!folder || !(await stat(folder)).isDirectory()) {
    const isSentence = !folder && /^[^/]+\s/.test(path);
    throw new PatchlabError(`${resolve(path)} is not a folder`, { hints: isSentence ? ["A task goes after -p"] : [] });
  }
  const query = ["--path-format=absolute", "--show-toplevel", "--git-common-dir", "--show-prefix", "--verify", "HEAD"];
  const { exitCode, stdout, stderr } = await new Git(folder).attempt(["rev-parse", ...query]);
  const [root = "", gitFolder = "", prefix = "", head = ""] = stdout.toString().split("\n");
  if (exitCode === 0) return { root, gitFolder, head, folder: prefix.replace(/\/$/, "") };

  const enter = displayCommand(["cd", folder]);
  const commit = 'git add -A && git commit -m "First commit"';
  if (root) throw new PatchlabError(`${root} has no commits yet`, { hints: [`Make one: ${enter} && ${commit}`] });
  if (!stderr.includes("not a git repository")) throw new PatchlabError(`${folder}: ${lastLines(stderr, 5)}`);
  const jj = foldersDownTo(folder).findLast((path) => existsSync(`${path}/.jj`));
  if (jj !== undefined) throw jujutsuWithoutGit(jj);
  throw new PatchlabError(`${folder} is not in a git repository, and the agent's work comes back as a branch`, {
    hints: [`Make it one: ${enter} && git init && ${commit}`],
  });
}

function jujutsuWithoutGit(root: string): PatchlabError {
  // In an added workspace, this is a file that names the main one's store.
  const isAdded = statSync(`${root}/.jj/repo`, { throwIfNoEntry: false })?.isFile();
  const remedy = isAdded ? "Run patchlab in the main workspace. If that has no .git either" : "To give it one";
  return new PatchlabError(`${root} is a jj workspace with no .git, and the agent's work comes back as a git branch`, {
    hints: [`${remedy}, run: jj git colocation enable`],
  });
}

/** Nothing outside a repository. */
export async function gitFolderOf(path: string): Promise<string | undefined> {
  const { exitCode, stdout } = await new Git(path).attempt(["rev-parse", "--path-format=absolute", "--git-common-dir"]);
  return exitCode === 0 ? stdout.toString().replace(/\n$/, "") : undefined;
}

/**
 * A host repository together with a sandbox's own object store, which borrows from the repository's.
 * What we compute or receive is written to the store, and reaches the repository only through `publish`.
 */
export class Repository {
  /** Sees and writes only the repository. */
  readonly host: Git;
  /** Sees both, and writes to the store. */
  readonly git: Git;
  private settings?: Promise<Map<string, string>>;

  constructor(
    readonly root: string,
    readonly store: string,
  ) {
    this.host = new Git(root);
    this.git = this.host.with({ GIT_OBJECT_DIRECTORY: store, ...OFFLINE });
  }

  inWorktree(root: string): Repository {
    return new Repository(root, this.store);
  }

  async borrowObjectsFrom(objectFolder: string): Promise<void> {
    await mkdir(join(this.store, "info"), { recursive: true });
    await appendFile(join(this.store, "info/alternates"), `${quotePath(toGitPath(objectFolder))}\n`);
  }

  /** Borrows from the same object folders, its submodules' too, after the repository has moved. */
  async followMove(oldGitFolder: string, gitFolder: string): Promise<void> {
    const path = join(this.store, "info/alternates");
    const [from = "", to = ""] = [oldGitFolder, gitFolder].map((folder) =>
      quotePath(toGitPath(`${folder}/`)).slice(0, -1),
    );
    await writeAtomically(
      path,
      (await readFile(path, "utf8")).replaceAll(from, () => to),
    );
  }

  /** Copies `commit` into the repository, which already has the commits in `known`. */
  async publish(commit: string, known: readonly string[]): Promise<void> {
    if (known.includes(commit)) return;
    const input = `${[commit, "--not", ...known].join("\n")}\n`;
    await this.git.pipe(["pack-objects", "--revs", "--stdout", "--quiet"], { input }, (pack) =>
      this.host.text(["index-pack", "--stdin"], { input: pack }),
    );
  }

  /** A value of git's configuration, by its key in lower case. */
  async setting(key: string): Promise<string | undefined> {
    return (await this.readSettings()).get(key);
  }

  async isPartialClone(): Promise<boolean> {
    const keys = [...(await this.readSettings()).keys()];
    return keys.some((key) => /^(remote\..+\.promisor|extensions\.partialclone)$/.test(key));
  }

  async identity(): Promise<Identity> {
    return {
      name: process.env.GIT_COMMITTER_NAME || (await this.setting("user.name")) || "patchlab",
      email: process.env.GIT_COMMITTER_EMAIL || (await this.setting("user.email")) || "patchlab@localhost",
    };
  }

  /** `git`, able to commit on a host that has no identity. */
  async committer(): Promise<Git> {
    return this.git.with(authoredBy(await this.identity()));
  }

  private readSettings(): Promise<Map<string, string>> {
    this.settings ??= this.host.text(["config", "--list", "-z"]).then((list) => {
      const pairs = list.split("\0").map((record) => /^([^\n]*)\n?(.*)$/s.exec(record) ?? []);
      return new Map(pairs.map(([, name = "", value = ""]) => [name, value]));
    });
    return this.settings;
  }
}
