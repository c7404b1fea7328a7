// The commits that `apply` adds to the user's branch.

import { PatchlabError } from "../../support/errors.ts";
import { lastLines } from "../../support/text.ts";
import { branchName } from "../branches.ts";
import type { Git } from "../git/git.ts";
import type { Repository } from "../repository.ts";
import { mergeTrees } from "./merge.ts";

export type ApplyMode = "commits" | "merge" | "squash";

export interface CommitOptions {
  readonly mode: ApplyMode;
  readonly signs: boolean;
  /** Adds the user's `Signed-off-by`. */
  readonly signsOff: boolean;
}

export interface CommitRange {
  readonly id: string;
  /** The agent's work that is new to the host lies between these two. */
  readonly base: string;
  readonly tip: string;
  readonly head: string;
  /** HEAD with that work. */
  readonly tree: string;
}

type MakeCommit = (git: Git, tree: string, parents: readonly string[], message: string) => Promise<string>;

export async function buildCommits(
  repository: Repository,
  { id, base, tip, head, tree }: CommitRange,
  options: CommitOptions,
): Promise<{ commit: string; squashedInstead: boolean }> {
  const { mode, signs, signsOff } = options;
  const git = await repository.committer();
  const makeCommit = await commitMaker(repository, options);
  const merge = async (side: string): Promise<string> =>
    mode === "merge" ? makeCommit(git, tree, [head, side], `Merge branch '${branchName(id)}'\n`) : side;

  // The agent's own commits can be used when all below them, the snapshot included, is in HEAD's history.
  const isBelowBoth = (await git.isAncestor(base, head)) && (await git.isAncestor(base, tip));
  const fitsAsItIs = isBelowBoth && (mode === "merge" || (mode === "commits" && base === head));
  if (fitsAsItIs && !signs && !signsOff) return { commit: await merge(tip), squashedInstead: false };

  const replayed = mode === "squash" ? undefined : await replayCommits(git, { base, tip, head }, makeCommit);
  if (replayed && (await git.treeOf(replayed)) === tree)
    return { commit: await merge(replayed), squashedInstead: false };

  const subjects = await git.lines(["log", "--reverse", "--no-show-signature", "--format=%s", tip, `^${base}`]);
  const message = subjects.length === 1 ? subjects : [`Apply ${branchName(id)}`, "", ...subjects.map((s) => `- ${s}`)];
  const squashed = await makeCommit(git, tree, [head], `${message.join("\n")}\n`);
  return { commit: await merge(squashed), squashedInstead: mode !== "squash" };
}

/** Repeats the commits from `base` to `tip` on top of `head`. Returns nothing when one of them conflicts. */
async function replayCommits(
  git: Git,
  range: Pick<CommitRange, "base" | "tip" | "head">,
  makeCommit: MakeCommit,
): Promise<string | undefined> {
  let { base: previous, head } = range;
  for (const commit of await git.lines(["rev-list", "--first-parent", "--reverse", range.tip, `^${range.base}`])) {
    const { tree, isClean } = await mergeTrees(git, previous, head, commit);
    if (!isClean) return undefined;
    previous = commit;
    if (tree === (await git.treeOf(head))) continue;
    const details = await git.text(["show", "--no-patch", "--no-show-signature", "--format=%an%n%ae%n%aI%n%B", commit]);
    const [name, email, date, ...message] = details.split("\n");
    const author = git.with({ GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date });
    head = await makeCommit(author, tree, [head], message.join("\n"));
  }
  return head;
}

export async function commitMaker(repository: Repository, { signs, signsOff }: CommitOptions): Promise<MakeCommit> {
  const { name, email } = await repository.identity();
  const trailer = ["--no-divider", "--if-exists=addIfDifferent", `--trailer=Signed-off-by: ${name} <${email}>`];
  return async (git, tree, parents, text) => {
    const message = signsOff ? `${await git.text(["interpret-trailers", ...trailer], { input: text })}\n` : text;
    if (!signs) return git.commitTree(tree, parents, message);
    const args = ["commit-tree", "--gpg-sign", ...parents.flatMap((parent) => ["-p", parent]), tree];
    // On our terminal, where the key's passphrase may be asked for.
    const { exitCode, stdout, stderr } = await git.attempt(args, { input: message, detached: false });
    if (exitCode === 0) return stdout.toString().trim();
    throw new PatchlabError(`git is set to sign commits, and cannot\n${lastLines(stderr, 5)}`, {
      hints: ["Check that git commit works here, or apply with --no-gpg-sign. Nothing was changed."],
    });
  };
}
