import { findSandbox } from "../../sandbox/find.ts";
import { warnOfConflicts, withWorkToRead } from "../../sandbox/review.ts";
import { latestRound, roundRange } from "../../sandbox/rounds/latest.ts";
import { workRange } from "../../sandbox/state/record.ts";
import { nameList } from "../../support/text.ts";
import { diffCommand, differs, statCommand } from "../../workspace/patch.ts";
import { appCommand } from "../command.ts";
import { pathspecsFor } from "../flags/paths.ts";
import { SANDBOX_ID } from "../flags/values.ts";
import { printDiff } from "../output/diff.ts";
import { log, print } from "../output/log.ts";

export default appCommand({
  description: "Show what the agent has changed",
  examples: ["patchlab diff", "patchlab diff 3f2a --stat", "patchlab diff --last -- src README.md"],
  args: {
    id: SANDBOX_ID,
    stat: { type: "boolean", description: "Show only the files and their counts" },
    last: { type: "boolean", description: "Show only the latest session's changes" },
  },
  takesTrailing: true,
  async run({ id, stat, last }, app, paths) {
    const sandbox = await findSandbox(app, id);
    // A pager may hold the output for long, so it is printed after the lock is freed.
    await withWorkToRead(sandbox, async () => warnOfConflicts(sandbox));
    const round = last ? latestRound(sandbox) : undefined;
    const pathspecs = await pathspecsFor(sandbox, paths);
    if (round) log.info(`The changes of ${round.title}`);
    for (const one of sandbox.repositories) {
      const { repository, record, index } = one;
      const only = pathspecs.get(index);
      if (!only) continue;
      const range = round ? roundRange(sandbox, round, one) : workRange(record);
      if (!(await differs(repository.git, ...range, only))) {
        log.info(`No changes ${only.length > 0 ? `to ${nameList(paths)} ` : ""}in ${record.root}`);
        continue;
      }
      if (sandbox.repositories.length > 1) print(`# ${record.root}`);
      if (stat) print(await repository.git.text([...statCommand(...range), "--", ...only]));
      else await printDiff(repository.git, [...diffCommand(...range), "--", ...only]);
    }
  },
});
