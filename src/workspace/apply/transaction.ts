// Changes the user's files, index and HEAD as one step.

import { existsSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import { describeFullDisks } from "../../support/disk.ts";
import { CancelledError, messageOf, PatchlabError } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import { contentHash } from "../../support/hash.ts";
import { catchInterruption } from "../../support/interruption.ts";
import { readJson, writePrivateJson } from "../../support/json.ts";
import { lock } from "../../support/lock.ts";
import { stateFolder } from "../../support/paths.ts";
import type { Parsed } from "../../support/schemas.ts";
import { Texts } from "../../support/schemas.ts";
import { nameList } from "../../support/text.ts";
import { Git } from "../git/git.ts";
import type { GitPath } from "../git/paths.ts";
import { toText } from "../git/paths.ts";
import { removeStaleLocks } from "../git/ref-locks.ts";
import type { StagedFiles } from "./files.ts";
import { findChangedFiles, moveFilesIntoPlace, stageFiles } from "./files.ts";
import { prepareIndex, releaseIndex, replaceIndex } from "./git-index.ts";

//
// All that can fail for lack of space, or in a filter, happens first, in a folder beside the repository's refs. Then
// the intent is written there, and from that moment the change is completed: by us, or else by the next command.
// Each step after it replaces one thing whole, and can be taken again.

const Intent = v.object({
  formatVersion: v.literal(1),
  /** The worktree. */
  root: v.string(),
  /** Only for a folder that has no repository of its own. */
  gitDir: v.optional(v.string()),
  /** What HEAD points to; `HEAD` itself when it is detached. */
  ref: v.string(),
  oldHead: v.string(),
  newHead: v.string(),
  /** The files, as trees. */
  before: v.string(),
  after: v.string(),
  /** Lines for `git update-index --index-info`. */
  indexRecords: Texts,
  /** For HEAD's reflog. With none, HEAD is not touched. */
  reflogMessage: v.optional(v.string()),
  /** A ref whose commit has the tree `before`. */
  backupRef: v.optional(v.string()),
});
export type Intent = Parsed<typeof Intent>;

/** Applies to one repository take turns. An interrupted one is finished before the lock is handed over. */
export async function lockRepository(gitFolder: string, events: Events): Promise<Disposable> {
  using stack = new DisposableStack();
  const path = join(stateFolder(), "locks", `repository-${contentHash(gitFolder)}`);
  stack.use(await lock(path, () => events.info("Waiting for another apply to this repository")));
  await recover(gitFolder, events);
  return stack.move();
}

/** Returns whether there was one. */
export async function finishInterruptedApply(gitFolder: string, events: Events): Promise<boolean> {
  if (!existsSync(transactionFolder(gitFolder))) return false;
  using _held = await lockRepository(gitFolder, events);
  return true;
}

export function hasUnfinishedApply(gitFolder: string): boolean {
  return existsSync(intentPath(transactionFolder(gitFolder)));
}

export function gitAt({ root, gitDir }: Pick<Intent, "root" | "gitDir">): Git {
  return new Git(root, gitDir ? { GIT_DIR: gitDir, GIT_WORK_TREE: root } : {});
}

/** Hold `lockRepository`. The repository must have every object that the intent names. */
export async function runTransaction(gitFolder: string, intent: Intent): Promise<void> {
  const folder = transactionFolder(gitFolder);
  const git = gitAt(intent);
  using interruption = catchInterruption();
  let files: StagedFiles;
  try {
    await mkdir(folder);
    files = await stageFiles(git, intent, folder);
    await prepareIndex(git, intent.indexRecords, folder);
    const changed = await findChangedFiles(git, files);
    if (changed.length > 0) {
      const why = "they are new just now, or git is told to overlook them (skip-worktree, assume-unchanged)";
      throw new PatchlabError(`git does not show the edits in ${nameList(changed.map(toText))}: ${why}`);
    }
    interruption.signal.throwIfAborted();
    await writePrivateJson(intentPath(folder), intent);
  } catch (cause) {
    const hints = [...describeFullDisks([intent.root]), "Nothing was changed"];
    await rm(folder, { recursive: true, force: true });
    if (cause instanceof CancelledError) throw cause;
    throw new PatchlabError(`Cannot apply: ${messageOf(cause)}`, { hints, cause });
  }
  await complete(intent, folder, async () => ({ files, skipped: [] }));
}

async function recover(gitFolder: string, events: Events): Promise<void> {
  const folder = transactionFolder(gitFolder);
  const intent = await readJson(Intent, intentPath(folder));
  if (!intent) return rm(folder, { recursive: true, force: true, maxRetries: 3 });

  const git = gitAt(intent);
  const backup = `The files as they were before it are at ${intent.backupRef ?? intent.before}`;
  if (!existsSync(intent.root)) {
    events.warn(
      `An apply to ${intent.root} was interrupted, and that folder has moved since. Check your files`,
      backup,
    );
    return discard(folder);
  }
  await releaseIndex(git, folder);
  await releaseRefs(git, intent);
  const [ref, head] = await Promise.all([currentRef(git), git.text(["rev-parse", "HEAD"])]);
  if (ref !== intent.ref || head !== intent.oldHead) {
    await discard(folder);
    const wasComplete = intent.newHead !== intent.oldHead && (await git.isAncestor(intent.newHead, intent.ref));
    if (!wasComplete)
      events.warn(`An apply to ${intent.root} was interrupted, and HEAD has moved since. Check your files`, backup);
    return;
  }

  const skipped = await complete(intent, folder, async () => {
    const files = await stageFiles(git, intent, folder);
    return { files, skipped: await findChangedFiles(git, files) };
  });
  events.info(`Finished an apply to ${intent.root} that was interrupted`);
  if (skipped.length > 0)
    events.warn(`These have changed since, so they keep your version: ${nameList(skipped.map(toText))}`, backup);
}

/** Returns the paths that it left alone. */
async function complete(
  intent: Intent,
  folder: string,
  stage: () => Promise<{ files: StagedFiles; skipped: readonly GitPath[] }>,
): Promise<readonly GitPath[]> {
  const { root, oldHead, newHead, reflogMessage } = intent;
  const git = gitAt(intent);
  try {
    const { files, skipped } = await stage();
    moveFilesIntoPlace(files, new Set(skipped));
    await replaceIndex(git, intent.indexRecords, folder);
    if (reflogMessage) {
      const input = `update ORIG_HEAD ${oldHead}\nupdate HEAD ${newHead} ${oldHead}\n`;
      await git.text(["update-ref", "-m", reflogMessage, "--stdin"], { input });
    }
    await discard(folder);
    return skipped;
  } catch (cause) {
    throw new PatchlabError(`An apply to ${root} is unfinished: ${messageOf(cause)}`, {
      hints: [
        "Remove the cause, and the next patchlab command there finishes it",
        `No file is cut short, and the files as they were are at ${intent.backupRef ?? intent.before}`,
      ],
      cause,
    });
  }
}

export async function currentRef(git: Git): Promise<string> {
  const { stdout } = await git.attempt(["symbolic-ref", "--quiet", "HEAD"]);
  return stdout.toString().trim() || "HEAD";
}

async function releaseRefs(git: Git, { ref }: Intent): Promise<void> {
  const query = ["ORIG_HEAD", "HEAD", ref].flatMap((name) => ["--git-path", `${name}.lock`]);
  await removeStaleLocks(await git.lines(["rev-parse", "--path-format=absolute", ...query]));
}

/** The intent goes first, as the folder without it means nothing. */
async function discard(folder: string): Promise<void> {
  await rm(intentPath(folder));
  await rm(folder, { recursive: true, force: true, maxRetries: 3 });
}

function transactionFolder(gitFolder: string): string {
  return join(gitFolder, "patchlab-apply");
}

function intentPath(folder: string): string {
  return join(folder, "intent.json");
}
