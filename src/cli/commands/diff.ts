import { findSandbox } from "../../sandbox/find.ts";
import { withCollectedWork } from "../../sandbox/review.ts";
import { hasWork, workRange } from "../../sandbox/state/record.ts";
import { diffCommand, diffStat } from "../../workspace/patch.ts";
import { appCommand } from "../command.ts";
import { SANDBOX_ID } from "../flags/values.ts";
import { printDiff } from "../output/diff.ts";
import { log, print } from "../output/log.ts";

export default appCommand({
  description: "Show what the agent has changed",
  examples: ["patchlab diff", "patchlab diff 3f2a --stat"],
  args: { id: SANDBOX_ID, stat: { type: "boolean", description: "Show only the files and their counts" } },
  async run({ id, stat }, app) {
    const sandbox = await findSandbox(app, id);
    // A pager may hold the output for long, so it is printed after the lock is freed.
    for (const { repository, record } of await withCollectedWork(sandbox, async () => sandbox.repositories)) {
      const range = workRange(record);
      if (sandbox.repositories.length > 1 && hasWork(record)) print(`# ${record.root}`);
      if (!hasWork(record)) log.info(`No changes in ${record.root}`);
      else if (stat) print(await diffStat(repository.git, ...range));
      else await printDiff(repository.git, diffCommand(...range));
    }
  },
});
