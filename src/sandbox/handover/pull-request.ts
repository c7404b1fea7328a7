// The branch of a pull request grows from the remote's own, so nothing of the user's that is not there yet goes along.

import { PatchlabError } from "../../support/errors.ts";
import { type BranchCommits, findLastHandover } from "../../workspace/apply/handovers.ts";
import { COMMIT_HOOKS } from "../../workspace/apply/rules.ts";
import { startingPoint } from "../../workspace/snapshot/snapshot.ts";
import { inCurrentWorktree, tellOfSkippedHooks, type WorkOptions } from "../apply.ts";
import type { LockedSandbox, Sandbox, SandboxRepository } from "../state/sandbox.ts";
import { GitHubRepository, type PullRequest } from "./github.ts";
import { handOver, handoversTo, prepareCommits, type Target } from "./plan.ts";
import { chooseRemotes, type Remote } from "./remotes.ts";

const BODY_START = "<!-- patchlab: this part is written anew by each patchlab pr -->";
const BODY_END = "<!-- /patchlab -->";

export interface PullRequestOptions extends WorkOptions {
  readonly branch?: string;
  readonly base?: string;
  readonly isDraft: boolean;
  readonly title: string;
  /** Markdown. */
  readonly body: string;
}

export interface Proposed extends Pick<BranchCommits, "commitCount" | "stat"> {
  /** Each with its remote's name. */
  readonly head: string;
  readonly base: string;
  readonly isNew: boolean;
  /** Nothing for a new one in a dry run. */
  readonly url?: string;
}

/** Pushes the work and opens a pull request, or adds to the one that it opened before. */
export async function proposeWork(
  sandbox: LockedSandbox,
  chosen: SandboxRepository,
  options: PullRequestOptions,
): Promise<Proposed> {
  const one = { ...chosen, repository: await inCurrentWorktree(chosen) };
  const github = await GitHubRepository.of(one.repository.root);
  const remotes = await chooseRemotes(one.repository, github);
  const branch = options.branch ?? usualBranch(sandbox, one);
  const head = `${remotes.head.owner}:${branch}`;
  const [pull, existing] = await Promise.all([
    github.findPullRequest(head).then((found) => stillOpen(found, one, branch, options)),
    findExisting(one, remotes.head, branch),
  ]);
  const base = pull?.base.ref ?? options.base ?? (await chooseBase(one, remotes.base, github.defaultBranch));
  const trunk = await remotes.base.fetch(base);
  if (!trunk) throw new PatchlabError(`${github.name} has no branch ${base}`, { hints: ["Name one with --base"] });

  const target: Target = { kind: "pull request", branch, trunk, trunkName: `${remotes.base.name}/${base}`, existing };
  const commits = await prepareCommits(sandbox, one, target, options);
  if (!existing && commits.commitCount === 0)
    throw new PatchlabError(`There is nothing to propose: ${target.trunkName} has all of the agent's work`);
  const proposed = { ...commits, head: `${remotes.head.name}/${branch}`, base: target.trunkName, isNew: !pull };
  if (options.dryRun) return { ...proposed, url: pull?.html_url };

  const { html_url: url } = await handOver(sandbox, one, target, commits, async () => {
    if (commits.commitCount > 0) await remotes.head.push(branch, existing?.head ?? trunk, commits.commit);
    const body = `${BODY_START}\n\n${options.body.trim()}\n\n${BODY_END}`;
    if (pull) return github.setBody(pull, withOurPart(pull.body, body));
    return github.openPullRequest({ head, base, title: options.title, body, draft: options.isDraft });
  });
  if (commits.commitCount > 0) await tellOfSkippedHooks(sandbox, one.repository, [...COMMIT_HOOKS, "pre-push"]);
  return { ...proposed, url };
}

/** Not the name of the sandbox's own branch, which has the user's edits, and which `git push` would send there. */
function usualBranch({ id, record: { name } }: Sandbox, { record }: SandboxRepository): string {
  const earlier = record.handovers.findLast(({ kind }) => kind === "pull request");
  return earlier?.branch ?? `patchlab/${name?.replaceAll(".", "-") ?? "pr"}-${id}`;
}

/** One that is closed may be from an earlier use of the branch's name. */
function stillOpen(
  pull: PullRequest | undefined,
  one: SandboxRepository,
  branch: string,
  { base }: PullRequestOptions,
): PullRequest | undefined {
  if (pull?.state === "open") {
    if (base === undefined || base === pull.base.ref) return pull;
    throw new PatchlabError(`${pull.html_url} goes into ${pull.base.ref}, not ${base}`, {
      hints: ["Leave --base out, or open another pull request with --branch NAME"],
    });
  }
  if (!pull || !handoversTo(one, "pull request", branch).some(({ isDone }) => isDone)) return undefined;
  throw new PatchlabError(`${pull.html_url} is ${pull.merged_at ? "merged" : "closed"}`, {
    hints: ["Open another pull request with --branch NAME"],
  });
}

async function findExisting(one: SandboxRepository, remote: Remote, branch: string): Promise<Target["existing"]> {
  const head = await remote.fetch(branch);
  if (!head) return undefined;
  const earlier = handoversTo(one, "pull request", branch);
  // Somebody may have rebased the branch.
  const last = (await findLastHandover(one.repository.git, earlier, head)) ?? earlier.findLast(({ isDone }) => isDone);
  if (last) return { head, last };
  throw new PatchlabError(`${remote.fullName} has a branch ${branch} already, which is not this sandbox's`, {
    hints: ["Choose another name with --branch"],
  });
}

/** The branch that the sandbox started from, as far as the remote shows it. */
async function chooseBase({ repository, record }: SandboxRepository, remote: Remote, usual: string): Promise<string> {
  const { head } = await startingPoint(repository.git, record.baseline);
  const usualTip = await remote.fetch(usual);
  if (usualTip && (await repository.git.isAncestor(head, usualTip))) return usual;
  const branches = await remote.branches();
  const current = await repository.host.text(["branch", "--show-current"]);
  if (branches.has(current)) return current;
  return [...branches].find(([, commit]) => commit === head)?.[0] ?? usual;
}

/** What people have written around it stays. The agent's answer may hold the marks too, so the outermost count. */
function withOurPart(body: string, part: string): string {
  const [start, end] = [body.indexOf(BODY_START), body.lastIndexOf(BODY_END)];
  if (start === -1 || end < start) return `${body}\n\n${part}`.trimStart();
  return body.slice(0, start) + part + body.slice(end + BODY_END.length);
}
