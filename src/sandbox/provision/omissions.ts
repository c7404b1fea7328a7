// Tells the user what a snapshot left out, and the way round.

import type { Events } from "../../support/events.ts";
import { lastLines, nameList } from "../../support/text.ts";
import { omitted, type Snapshot } from "../../workspace/snapshot/snapshot.ts";
import type { Omission } from "../../workspace/snapshot/walk.ts";

const FOR_FIXTURES =
  "for tracked test fixtures, pass --include-secret GLOB, or add not_secret: [GLOB] to .patchlab/configuration.yaml";

/** `place` names the repository, where there are several. */
export function announceOmissions(snapshot: Snapshot, place: string, events: Events): void {
  const names = (...kinds: Omission[]): string => nameList(omitted(snapshot, ...kinds));
  const warn = (kind: Omission, what: string, remedy?: string): void => {
    if (names(kind)) events.warn(`Left out${place}, ${what}: ${names(kind)}${remedy ? ` (${remedy})` : ""}`);
  };

  const secrets = names("tracked secret", "untracked secret");
  const remedies = ["--include-secrets brings them in", ...(names("tracked secret") ? [FOR_FIXTURES] : [])];
  if (secrets) events.info(`Withheld as secret${place}: ${secrets} (${remedies.join("; ")})`);
  warn("untracked fixture", "as only a committed file counts as a fixture", "--copy PATH brings one in");
  warn(
    "edit of a fixture",
    "as not_secret covers only what is committed, your edits to",
    "--include-secret GLOB brings them in",
  );
  warn("repository", "as nested repositories or submodules not checked out");
  warn("not downloaded", "as this partial clone has not downloaded them", "git sparse-checkout add FOLDER gets them");
  if (names("LFS content"))
    events.warn(
      `Only LFS pointers${place}, as the content is not checked out: ${names("LFS content")} (git lfs install && git lfs pull gets it)`,
    );

  const { hasGaps, problem } = snapshot.history ?? {};
  if (problem) events.warn(`The sandbox gets no history${place}, as git cannot read it: ${lastLines(problem, 1)}`);
  if (hasGaps)
    events.info(`Older commits${place} lack the versions of files that this partial clone has not downloaded`);
}
