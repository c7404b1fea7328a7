import { findSandbox } from "../../sandbox/find.ts";
import { diffCommand, diffStat } from "../../workspace/patch.ts";
import { command } from "../command.ts";
import { SANDBOX_ID } from "../flags/values.ts";
import { printDiff } from "../output/diff.ts";
import { log, print } from "../output/log.ts";
import { withCollectedWork } from "../output/summary.ts";

export default command({
  description: "Show what the agent has changed",
  examples: ["patchlab diff", "patchlab diff 3f2a --stat"],
  args: { id: SANDBOX_ID, stat: { type: "boolean", description: "Show only the files and their counts" } },
  async run({ id, stat }) {
    const sandbox = await findSandbox(id);
    // A pager may hold the output for long, so it is printed after the lock is freed.
    for (const { repository, record } of await withCollectedWork(sandbox, async () => sandbox.members)) {
      const range = [record.baseline.commit, record.work.tip] as const;
      if (sandbox.members.length > 1 && range[0] !== range[1]) print(`# ${record.root}`);
      if (range[0] === range[1]) log.info(`No changes in ${record.root}`);
      else if (stat) print(await diffStat(repository.git, ...range));
      else await printDiff(repository.git, diffCommand(...range));
    }
  },
});
