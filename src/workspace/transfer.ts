// Git objects cross between host and container as packs.

import { messageOf, PatchlabError } from "../support/errors.ts";
import { type Runner, shellScript } from "../support/runner.ts";
import { isFsckError } from "./collect/fsck.ts";
import type { Git } from "./git/git.ts";
import { type GitPack, writePack } from "./git/pack.ts";
import type { Repository } from "./repository.ts";
import type { Scratch } from "./scratch.ts";
import checkoutScript from "./scripts/checkout.sh" with { type: "text" };
import checkpointScript from "./scripts/checkpoint.sh" with { type: "text" };
import collectScript from "./scripts/collect.sh" with { type: "text" };
import commitLeftoversScript from "./scripts/commit-leftovers.sh" with { type: "text" };
import ignoreChangesScript from "./scripts/ignore-changes.sh" with { type: "text" };
import type { Baseline } from "./snapshot/snapshot.ts";

/** A repository's copy in a container. */
export interface ContainerRepository {
  readonly container: Runner;
  readonly path: string;
}

/** A commit that the container has checked out already. */
export interface CachedCommit extends Pick<Baseline, "innerCommit" | "shallow"> {
  /** The object folder that has the commit, where the sandbox's own does not. */
  readonly store?: string;
}

export interface Checkout {
  readonly repository: Repository;
  readonly inside: ContainerRepository;
  readonly cached?: CachedCommit;
  readonly baseline: Baseline;
  /** The inner baseline, or earlier work on top of it. */
  readonly tip: string;
  readonly branch: string;
  /** Folders that must exist even when they hold no file. */
  readonly folders: readonly string[];
}

/** What the container reports. Checked for form only: the container is not trusted. */
export interface Received {
  readonly head: string;
  /** `head`, or one more commit with what the agent left uncommitted. */
  readonly tip: string;
  /** Descriptions of work that is not in `tip`. */
  readonly leftInside: readonly string[];
  /** Our own finding: some of the objects are not fit to keep. */
  readonly failsFsck: boolean;
}

export interface WorkRequest {
  /** For the commit of what the agent left uncommitted. */
  readonly message: string;
  /** Nothing is sent if this is still the tip. */
  readonly lastTip: string;
  /** Commits that are not sent again. */
  readonly known: readonly string[];
}

/** Where `checkout.sh` marks the baseline in the container. */
export const INNER_BASELINE_REF = "refs/patchlab/baseline";

const LARGEST_PACK_BYTES = 4 * 1024 ** 3;

export async function sendCheckout(checkout: Checkout): Promise<void> {
  const { repository, inside, baseline, tip, branch, folders } = checkout;
  const { name, email } = await repository.identity();
  let { refs } = baseline;
  await using pack = await packFor(checkout, refs).catch((error) => {
    // Since the baseline was taken, the host may have pruned a branch or tag. The work does not need them.
    if (!refs) throw error;
    refs = undefined;
    return packFor(checkout, refs);
  });
  const args = [
    inside.path,
    tip.length === 64 ? "sha256" : "sha1",
    branch,
    baseline.innerCommit,
    tip,
    baseline.shallow.join("\n"),
    refs ?? "",
    name,
    email,
    baseline.ignoreRules,
  ];
  const required = folders.map((folder) => folder || ".");
  const script = shellScript(checkoutScript, pack.name, String(pack.bytes), ...args, ...required);
  await inside.container.text(script, { input: pack.withIndex });
}

async function packFor({ repository, baseline, tip, cached }: Checkout, refs: string | undefined): Promise<GitPack> {
  const revisions = [
    ...baseline.shallow.map((commit) => `--shallow ${commit}`),
    baseline.innerCommit,
    tip,
    ...(refs ? await refObjects(repository, refs) : []),
    ...(await alreadyInside(repository, baseline, cached)).map((revision) => `^${revision}`),
  ];
  return writePack(repository, revisions, cached?.store);
}

/** The list of branches and tags, and what it names. */
export async function refObjects({ git }: Repository, refs: string): Promise<string[]> {
  const lines = await git.lines(["cat-file", "blob", refs]);
  return [refs, ...lines.map((line) => line.slice(line.lastIndexOf(" ") + 1))];
}

async function alreadyInside(
  { git }: Repository,
  baseline: Baseline,
  cached: CachedCommit | undefined,
): Promise<string[]> {
  if (!cached) return [];
  const tree = `${cached.innerCommit}^{tree}`;
  // A history that was cut off elsewhere may lack ancestors that this one needs.
  if (!Bun.deepEquals(cached.shallow, baseline.shallow)) return [tree];
  // Naming the tree has git go through all its files, and an ancestor's are known without.
  const isAncestor = await git.isAncestor(cached.innerCommit, baseline.innerCommit);
  return isAncestor ? [cached.innerCommit] : [cached.innerCommit, tree];
}

/** Keeps what has been written since the baseline out of the agent's work. Returns the tracked files that it put back. */
export function ignoreChangesSoFar({ container, path }: ContainerRepository): Promise<string[]> {
  return container.lines(shellScript(ignoreChangesScript, path, "all"));
}

/** The same for untracked files alone. */
export async function ignoreNewFiles({ container, path }: ContainerRepository): Promise<void> {
  await container.text(shellScript(ignoreChangesScript, path, "new"));
}

/** Has git record each file as it now is, so that it need not read them again. */
export async function refreshIndex({ container, path }: ContainerRepository): Promise<void> {
  // git distrusts an index that is no younger than its files.
  await container.text(shellScript('sleep 1 && git -C "$1" update-index -q --refresh --force-write-index', path));
}

/** Brings the container's commits into `scratch`. */
export async function receiveWork(
  { repository, git }: Scratch,
  inside: ContainerRepository,
  { message, lastTip, known }: WorkRequest,
): Promise<Received> {
  const { name, email } = await repository.identity();
  const args = [inside.path, message, name, email, gitDate(new Date()), lastTip, ...new Set(known)];
  const script = shellScript(collectScript, ...args);
  try {
    return { ...parseReport(await receivePack(git, inside.container, script, ["--strict"])), failsFsck: false };
  } catch (error) {
    if (!isFsckError(messageOf(error))) throw error;
    // git drops a whole pack for one object, so finding out which takes a second copy.
    return { ...parseReport(await receivePack(git, inside.container, script, [])), failsFsck: true };
  }
}

/** Returns the script's messages. */
async function receivePack(git: Git, container: Runner, script: readonly string[], flags: string[]): Promise<string> {
  const index = ["index-pack", "--stdin", ...flags, `--max-input-size=${LARGEST_PACK_BYTES}`];
  let refusal: PatchlabError | undefined;
  const take = (input: ReadableStream<Uint8Array>): Promise<string> =>
    git.text(index, { input }).catch((cause) => {
      refusal = new PatchlabError(`git could not take the sandbox's objects: ${messageOf(cause)}`, {
        hints: ["The work is still in the container. See: patchlab shell"],
      });
      throw refusal;
    });
  return container.pipe(script, {}, take).catch((error) => {
    // The script fails too when git stops reading. It is the cause only if git ran out of input.
    throw refusal && !refusal.message.includes("early EOF") ? refusal : error;
  });
}

/** Commits inside the container what `receiveWork` found uncommitted, unless the agent is in the middle of something. */
export async function commitLeftovers(
  { container, path }: ContainerRepository,
  { head, tip }: Received,
): Promise<void> {
  if (head !== tip) await container.attempt(shellScript(commitLeftoversScript, path, head, tip));
}

/** `save` notes the files, index and HEAD, and `restore` puts them back. `recover` may find nothing saved. */
export async function checkpoint(
  { container, path }: ContainerRepository,
  action: "save" | "restore" | "recover",
): Promise<void> {
  await container.text(shellScript(checkpointScript, action, path));
}

/** In git's own format, with the host's offset from UTC. */
function gitDate(time: Date): string {
  const minutes = Math.abs(time.getTimezoneOffset());
  const offset = String(Math.floor(minutes / 60) * 100 + (minutes % 60)).padStart(4, "0");
  return `${Math.floor(time.getTime() / 1000)} ${time.getTimezoneOffset() > 0 ? "-" : "+"}${offset}`;
}

function parseReport(report: string): Omit<Received, "failsFsck"> {
  const values = (pattern: RegExp): string[] => [...report.matchAll(pattern)].map(([, value = ""]) => value);
  const [tip] = values(/^patchlab tip ([0-9a-f]{40}|[0-9a-f]{64})$/gm);
  if (!tip) throw new PatchlabError("The container did not report its work");
  return {
    tip,
    head: values(/^patchlab head ([0-9a-f]*)$/gm)[0] ?? "",
    leftInside: [
      ...values(/^patchlab aside (.*)$/gm).map((ref) =>
        ref.replace("refs/heads/", "branch ").replace("refs/tags/", "tag ").replace("refs/", "a "),
      ),
      ...values(/^patchlab worktree (.*)$/gm).map((path) => `worktree ${path}`),
      ...values(/^patchlab generated (.*)$/gm).map((path) => `changes to ${path}, which set-up made`),
      ...values(/^patchlab skipped (.*)\/$/gm).map((path) => `nested repository ${path}`),
      ...values(/^patchlab skipped (.*[^/\n])$/gm).map((path) => `unreadable file ${path}`),
      // git has no other way to tell of these.
      ...values(/^warning: could not open directory '(.*)'/gm).map((path) => `unreadable folder ${path}`),
    ],
  };
}
