// What the agent is told of changes that were made to its files between two sessions.
import { posix } from "node:path";
import { nameList } from "../../support/text.ts";
import { CONFLICT_LIST, LABELS } from "../../workspace/rounds/conflicts.ts";
import type { RepositoryRecord, SandboxRecord } from "../state/record.ts";

const MOST_NAMES = 30;

/** As the agent finds it: from the repository's root, or with several of them, in full. */
export function pathsInside(
  { repositories }: SandboxRecord,
  { containerPath }: RepositoryRecord,
  paths: readonly string[],
): string[] {
  return paths.map((path) => (repositories.length > 1 ? posix.join(containerPath, path) : path));
}

export function updateNote(changed: readonly string[], setupInputs: readonly string[]): string {
  return [
    "The user's later changes have been merged into your workspace, and your commits now follow on them, under new ids.",
    changed.length > 0 &&
      `These files have changed, so read them again before you edit them: ${nameList(changed, MOST_NAMES)}.`,
    setupInputs.length > 0 &&
      `Dependencies have not been installed again since the change to ${nameList(setupInputs)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function undoNote(title: string, changed: readonly string[]): string {
  return [
    `The user has undone ${title}: its commits and edits are gone, whatever the conversation says.`,
    "Do not bring them back unless you are asked to.",
    `These files are as before it: ${nameList(changed, MOST_NAMES)}.`,
  ].join(" ");
}

export function forkNote(branch: string): string {
  return `This workspace is a new copy of the one you worked in, on the branch ${branch}. Files that git ignores did not come along.`;
}

/** Told in every session, for as long as a mark is left. */
export function conflictNote(record: SandboxRecord): string | undefined {
  const paths = record.repositories.flatMap((one) => pathsInside(record, one, one.work.conflicts));
  if (paths.length === 0) return undefined;
  return [
    `Your work conflicts with the user's later changes in: ${nameList(paths, MOST_NAMES)}.`,
    `In a conflict, your lines follow "<<<<<<< ${LABELS.agent}", and the user's go from "=======" to ">>>>>>> ${LABELS.user}".`,
    "To resolve it, edit the file so that it does what both sides meant, and remove those three marks.",
    paths.some((path) => path.endsWith(CONFLICT_LIST)) &&
      `${CONFLICT_LIST} lists conflicts without marks: settle each, then delete it.`,
    "No merge or rebase is in progress, and no git command is needed.",
  ]
    .filter(Boolean)
    .join(" ");
}
