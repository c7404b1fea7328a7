// The git remotes behind a pull request: the one that it goes to, and the one that its branch is pushed to.

import { PatchlabError } from "../../support/errors.ts";
import { lastLines } from "../../support/text.ts";
import { attributesIn } from "../../workspace/git/attributes.ts";
import { diffTrees } from "../../workspace/git/trees.ts";
import type { Repository } from "../../workspace/repository.ts";
import type { GitHubRepository } from "./github.ts";

/** Where `gh repo fork` and `gh pr create` put the user's fork. */
const FORK_REMOTES = ["origin", "fork"];

export class Remote {
  private listed?: Promise<Map<string, string>>;

  constructor(
    private readonly repository: Repository,
    readonly name: string,
    /** `OWNER/NAME` on GitHub. */
    readonly fullName: string,
  ) {}

  get owner(): string {
    return this.fullName.replace(/\/.*/, "");
  }

  /** Each branch's commit, as the remote had it when first asked. */
  branches(): Promise<Map<string, string>> {
    this.listed ??= this.reach("read", ["ls-remote", "--heads", "--", this.name]).then(
      (list) => new Map([...list.matchAll(/^(\w+)\trefs\/heads\/(.*)$/gm)].map(([, id = "", name = ""]) => [name, id])),
    );
    return this.listed;
  }

  /** Returns the branch's commit, if there is such a branch. None of the user's refs moves. */
  async fetch(branch: string): Promise<string | undefined> {
    const commit = (await this.branches()).get(branch);
    const flags = ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"];
    const isHere = (id: string): Promise<boolean> =>
      this.repository.git.succeeds(["rev-list", "--quiet", id, "--not", "--all"]);
    if (commit && !(await isHere(commit))) await this.reach("fetch from", ["fetch", ...flags, "--", this.name, commit]);
    return commit;
  }

  /** Never by force. The remote has `from` already. */
  async push(branch: string, from: string, commit: string): Promise<void> {
    // LFS does this in a hook, and we run none.
    if (await this.changesLfsFiles(from, commit)) await this.reach("push to", ["lfs", "push", "--", this.name, commit]);
    const flags = ["--quiet", "--no-follow-tags", "--no-recurse-submodules"];
    await this.reach("push to", ["push", ...flags, "--", this.name, `${commit}:refs/heads/${branch}`]);
  }

  private async changesLfsFiles(from: string, commit: string): Promise<boolean> {
    const { git } = this.repository;
    const paths = (await diffTrees(git, from, commit)).map(({ path }) => path);
    return (await attributesIn(git, from, "filter", paths)).includes("lfs");
  }

  /** On our terminal, where a password may be asked for. */
  private async reach(aim: string, args: readonly string[]): Promise<string> {
    const { exitCode, stdout, stderr } = await this.repository.host.attempt(args, { detached: false });
    if (exitCode === 0) return stdout.toString();
    throw new PatchlabError(`git could not ${aim} ${this.name}\n${lastLines(stderr, 10)}`, {
      hints: ["Remove the cause, and run this again. To have git use gh's login, run: gh auth setup-git"],
    });
  }
}

export async function chooseRemotes(
  repository: Repository,
  github: GitHubRepository,
): Promise<{ base: Remote; head: Remote }> {
  const remotes = await listRemotes(repository);
  const isBase = ({ fullName }: Remote): boolean => fullName.toLowerCase() === github.name.toLowerCase();
  // An only remote may know the repository by an earlier name.
  const name = (remotes.length === 1 ? remotes[0] : remotes.find(isBase))?.name;
  if (name === undefined) {
    throw new PatchlabError(`gh sends pull requests to ${github.name}, and no git remote leads there`, {
      hints: ["Add one with git remote add, or choose another repository with: gh repo set-default"],
    });
  }
  const base = new Remote(repository, name, github.name);

  const current = await repository.host.text(["branch", "--show-current"]);
  const chosen =
    (await repository.setting(`branch.${current}.pushremote`)) ?? (await repository.setting("remote.pushdefault"));
  const candidates = remotes.filter(
    (one) => one.name !== name && (chosen ? [chosen] : FORK_REMOTES).includes(one.name),
  );
  for (const candidate of candidates) {
    const fork = candidate.fullName && (await github.findFork(candidate.fullName));
    if (fork) return { base, head: new Remote(repository, candidate.name, fork) };
  }
  if (!github.isReadOnly) return { base, head: base };
  throw new PatchlabError(`You may not push to ${github.name}, and no git remote is a fork of it`, {
    hints: ["Make one with: gh repo fork --remote"],
  });
}

async function listRemotes(repository: Repository): Promise<Remote[]> {
  const list = await repository.host.text(["remote", "--verbose"]);
  return [...list.matchAll(/^(\S+)\t(.*) \(fetch\)/gm)].map(([, name = "", url = ""]) => {
    const fullName = /[:/]([\w-]+\/[\w.-]+?)(\.git)?\/?$/.exec(url)?.[1];
    return new Remote(repository, name, fullName ?? "");
  });
}
