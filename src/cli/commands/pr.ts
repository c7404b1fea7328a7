import { describePullRequest, warnOfDoubts } from "../../runs/review.ts";
import { findSandbox } from "../../sandbox/find.ts";
import { requireGh } from "../../sandbox/handover/github.ts";
import { requireBranchName } from "../../sandbox/handover/plan.ts";
import { type Proposed, proposeWork } from "../../sandbox/handover/pull-request.ts";
import { withCollectedWork } from "../../sandbox/review.ts";
import { plural } from "../../support/text.ts";
import { appCommand } from "../command.ts";
import { COMMIT_FLAGS, readCommitFlags } from "../flags/commits.ts";
import { chooseRepository, REPOSITORY_FLAG } from "../flags/repository.ts";
import { SANDBOX_ID } from "../flags/values.ts";
import { log, print } from "../output/log.ts";

export default appCommand({
  description: "Push the agent's work and open a pull request with gh, or update the one that is open",
  examples: ["patchlab pr", "patchlab pr 3f2a --draft --branch fix-login"],
  args: {
    id: SANDBOX_ID,
    draft: { type: "boolean", description: "Open it as a draft" },
    branch: { type: "string", valueHint: "NAME", description: "The branch to make on the remote" },
    base: {
      type: "string",
      valueHint: "NAME",
      description: "The branch to merge into; by default, the one that the sandbox started from",
    },
    repository: REPOSITORY_FLAG,
    ...COMMIT_FLAGS,
  },
  async run(args, app) {
    const { branch, base, draft: isDraft } = args;
    if (branch !== undefined) await requireBranchName(branch);
    requireGh();
    const proposed = await withCollectedWork(await findSandbox(app, args.id), async (sandbox) => {
      await warnOfDoubts(sandbox);
      const options = { ...readCommitFlags(args), ...(await describePullRequest(sandbox)), branch, base, isDraft };
      return proposeWork(sandbox, chooseRepository(sandbox, args.repository), options);
    });
    report(proposed, args["dry-run"]);
  },
});

/** Only the address goes to stdout, for a script to take. */
function report({ commitCount, stat, head, base, isNew, url }: Proposed, dryRun: boolean): void {
  if (commitCount === 0) log.info(`${head} has all of the agent's work`);
  else log.info(`${dryRun ? "Would push" : "Pushed"} ${plural(commitCount, "commit")} to ${head}\n${stat}`);
  if (isNew) log.info(`${dryRun ? "Would open" : "Opened"} a pull request into ${base}`);
  else log.info(`${dryRun ? "Would update" : "Updated"} the pull request into ${base}`);
  if (url) print(url);
}
