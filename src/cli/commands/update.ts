import { requireNoLeak } from "../../sandbox/collect.ts";
import { findSandbox } from "../../sandbox/find.ts";
import { requireNoConflicts, warnOfWorkOffBranch } from "../../sandbox/review.ts";
import type { RepositoryUpdate } from "../../sandbox/rounds/update.ts";
import { updateSandbox } from "../../sandbox/rounds/update.ts";
import type { Sandbox } from "../../sandbox/state/sandbox.ts";
import { nameList } from "../../support/text.ts";
import { toText } from "../../workspace/git/paths.ts";
import { appCommand } from "../command.ts";
import { SANDBOX_ID } from "../flags/values.ts";
import { log, print } from "../output/log.ts";

export default appCommand({
  description: "Bring your later commits and edits into a sandbox",
  examples: ["patchlab update", "patchlab update 3f2a"],
  args: { id: SANDBOX_ID },
  async run({ id }, app) {
    const sandbox = await findSandbox(app, id);
    const updates = await updateSandbox(sandbox);
    if (updates.length === 0) return print(`Sandbox ${sandbox.label} is up to date`);
    for (const update of updates) report(sandbox, update);
    for (const one of sandbox.repositories) warnOfWorkOffBranch(sandbox, one);
    requireNoLeak(sandbox);
    requireNoConflicts(
      sandbox,
      updates.flatMap(({ conflicts }) => conflicts.map(toText)),
    );
  },
});

function report(
  { label, repositories }: Sandbox,
  { one, conflicts, from, baseline, userCommits, changed, setupInputs }: RepositoryUpdate,
): void {
  if (from) {
    const edits = baseline.commit === from.head ? "" : ", with your uncommitted changes";
    print(
      `Sandbox ${label} now starts from ${from.branch || "HEAD"} at ${from.head.slice(0, 7)} in ${from.root}${edits}`,
    );
  }
  for (const { branch } of userCommits.filter(({ series }) => series.commits.length > 0))
    print(`Your commits on ${branch.name} are now a part of the work`);
  print(changed.length > 0 ? `Changed inside: ${nameList(changed.map(toText))}` : "No file changed inside");
  const refused = conflicts.map(toText).filter((path) => repositories[one.index]?.record.work.refused.includes(path));
  if (refused.length > 0)
    log.warn(`Conflicts are marked in files whose changes stay off the branch: ${nameList(refused)}`);
  if (setupInputs.length > 0) {
    log.warn(`Set-up has not run again for ${nameList(setupInputs)}. The agent is told so`);
    log.info(`For a copy of the sandbox that is set up anew: patchlab fork ${label}`);
  }
}
