import { PatchlabError } from "../../support/errors.ts";
import { run } from "../../support/process.ts";

/** The first whose `merge-tree` can merge without a working tree. */
const OLDEST_GIT = "2.38";

/** Returns the version of the host's git. */
export async function requireMergingGit(): Promise<string> {
  const version = /\d+\.\d+\.\d+/.exec(await run(["git", "--version"]))?.[0] ?? "";
  if (Bun.semver.satisfies(version, `>=${OLDEST_GIT}`)) return version;
  throw new PatchlabError(`git ${version} is too old for patchlab apply and update`, {
    hints: [`Install git ${OLDEST_GIT} or later, or write the work to a file with: patchlab patch -o FILE`],
  });
}
