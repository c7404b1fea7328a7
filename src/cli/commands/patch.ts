import { findSandbox } from "../../sandbox/find.ts";
import { withCollectedWork } from "../../sandbox/review.ts";
import { hasWork, workRange } from "../../sandbox/state/record.ts";
import { patchCommand } from "../../workspace/patch.ts";
import { appCommand } from "../command.ts";
import { chooseRepository, REPOSITORY_FLAG } from "../flags/repository.ts";
import { SANDBOX_ID } from "../flags/values.ts";
import { printDiff } from "../output/diff.ts";
import { log } from "../output/log.ts";

export default appCommand({
  description: "Write the agent's work as a patch",
  examples: ["patchlab patch -o work.patch", "patchlab patch 3f2a | git -C ../other-clone apply"],
  args: {
    id: SANDBOX_ID,
    repository: REPOSITORY_FLAG,
    output: { type: "string", alias: "o", valueHint: "FILE", description: "Write to this file instead of stdout" },
  },
  async run({ id, output, repository: name }, app) {
    const sandbox = await findSandbox(app, id);
    const { repository, record } = await withCollectedWork(sandbox, async () => chooseRepository(sandbox, name));
    if (!hasWork(record)) log.info("The agent has changed nothing, so the patch is empty");
    const args = patchCommand(...workRange(record));
    if (output === undefined || output === "-") return printDiff(repository.git, args);
    await repository.git.pipe(args, {}, (patch) => Bun.write(output, new Response(patch)));
    log.info(`Wrote ${output}`);
  },
});
