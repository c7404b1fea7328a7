import { type Applied, applyWork } from "../../sandbox/apply.ts";
import { findSandbox } from "../../sandbox/find.ts";
import { withCollectedWork } from "../../sandbox/review.ts";
import { PatchlabError, UsageError } from "../../support/errors.ts";
import { displayCommand, nameList, plural } from "../../support/text.ts";
import { applyPatchFile } from "../../workspace/apply/patch-file.ts";
import { appCommand } from "../command.ts";
import { chooseRepository, REPOSITORY_FLAG } from "../flags/repository.ts";
import { log, print } from "../output/log.ts";

const MODES = { commit: "merge", squash: "squash" } as const;

export default appCommand({
  description: "Bring the agent's work to the current branch, or apply a patch file to a folder",
  examples: [
    "patchlab apply",
    "patchlab apply 3f2a --merge=squash --dry-run",
    "patchlab apply ../other-clone work.patch",
  ],
  args: {
    target: { type: "positional", description: "A sandbox's id or the start of it; with a patch file, a folder" },
    "patch-file": { type: "positional", description: "A patch to apply to that folder's files" },
    merge: {
      type: "enum",
      options: ["commit", "squash"],
      bare: "commit",
      joinedOnly: true,
      description: "Make a merge commit (--merge) or one commit (--merge=squash) instead of repeating each commit",
    },
    repository: REPOSITORY_FLAG,
    signoff: { type: "boolean", alias: "s", description: "Add your Signed-off-by line to each commit" },
    "gpg-sign": {
      type: "boolean",
      default: true,
      negativeDescription: "Sign no commit, even if git is set to",
    },
    "dry-run": { type: "boolean", description: "Say what would happen, and change nothing" },
    // There is no question for it to skip.
    force: { type: "boolean", hidden: true },
  },
  async run(args, app) {
    const { target, "patch-file": patchFile, merge, repository, "dry-run": dryRun } = args;
    if (target !== undefined && patchFile !== undefined) {
      if (merge) throw new UsageError("--merge does not apply to a patch file", "For a squash, write --merge=squash");
      const stat = await applyPatchFile(target, patchFile, { dryRun, events: app.events });
      return print(stat ? `${dryRun ? "Would apply" : "Applied"} ${patchFile}\n${stat}` : "The patch is empty");
    }
    if (merge && target !== undefined && Object.hasOwn(MODES, target))
      throw new UsageError(`--merge takes its value after an equals sign`, `Write --merge=${target}`);
    if (target !== undefined && (await Bun.file(target).exists()))
      throw new UsageError(
        "A patch file needs a folder before it",
        `Write ${displayCommand(["patchlab", "apply", ".", target])}`,
      );
    const sandbox = await findSandbox(app, target);
    const mode = merge ? MODES[merge] : "commits";
    const applied = await withCollectedWork(sandbox, (locked) =>
      applyWork(locked, chooseRepository(locked, repository), {
        mode,
        dryRun,
        signsOff: args.signoff,
        maySign: args["gpg-sign"],
      }),
    );
    report(applied, dryRun);
  },
});

function report({ root, branch, plan }: Applied, dryRun: boolean): void {
  if (!plan) {
    print(`Nothing to apply: ${root} has all of the agent's work`);
    return;
  }
  const { application, sharedFiles, conflicts, stat } = plan;
  const result =
    application.outcome === "committed"
      ? `${dryRun ? "Would add" : "Added"} ${plural(plan.commitCount, "commit")} to ${branch || "the detached HEAD"} in ${root}`
      : `${dryRun ? "Would merge" : "Merged"} the work into the working tree of ${root}, without committing`;
  print(`${result}\n${stat}`);
  if (!branch && application.outcome === "committed")
    log.warn("HEAD is on no branch. Keep the commits with: git switch -c NAME");
  if (sharedFiles.length > 0) log.info(`That is because you have uncommitted edits in ${nameList(sharedFiles)}`);
  if (plan.squashedInstead) log.info("The agent's commits do not apply one by one, so they are squashed");
  if (application.outcome !== "conflicts") return;

  if (plan.mayRepeatConflicts)
    log.warn(
      "An earlier apply left conflicts too. patchlab cannot tell whether you resolved them, so they may be the same",
    );
  const names = nameList(conflicts, Number.POSITIVE_INFINITY);
  if (dryRun) throw new PatchlabError(`There would be conflicts in ${names}`);
  const advice = plan.stagesConflicts ? ", then git add and git commit; or undo this with: git reset --merge" : "";
  throw new PatchlabError(`Conflicts in ${names}`, {
    hints: [
      `Resolve the marked lines${advice}`,
      "A file without marks is binary, or deleted on one side. The agent's version stays on its branch.",
    ],
  });
}
