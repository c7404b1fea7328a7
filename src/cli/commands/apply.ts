import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { warnOfDoubts } from "../../runs/review.ts";
import { type Applied, applyWork, type WorkOptions } from "../../sandbox/apply.ts";
import { findSandbox } from "../../sandbox/find.ts";
import type { BranchResult } from "../../sandbox/handover/branch.ts";
import { applyToBranch } from "../../sandbox/handover/branch.ts";
import { requireBranchName, resolvingCommands } from "../../sandbox/handover/plan.ts";
import { withCollectedWork } from "../../sandbox/review.ts";
import { workRange } from "../../sandbox/state/record.ts";
import type { Sandbox, SandboxRepository } from "../../sandbox/state/sandbox.ts";
import { PatchlabError, UsageError } from "../../support/errors.ts";
import { displayCommand, nameList, plural } from "../../support/text.ts";
import { applyPatchFile } from "../../workspace/apply/patch-file.ts";
import { type Pathspecs, requireMatches } from "../../workspace/apply/pending.ts";
import type { ApplyPlan } from "../../workspace/apply/plan.ts";
import { appCommand } from "../command.ts";
import { COMMIT_FLAGS, readCommitFlags } from "../flags/commits.ts";
import { pathspecsFor } from "../flags/paths.ts";
import { chooseRepository, REPOSITORY_FLAG } from "../flags/repository.ts";
import { log, print } from "../output/log.ts";

const MODES = { commit: "merge", squash: "squash" } as const;

export default appCommand({
  description: "Bring the agent's work to the current branch or a new one, or apply a patch file to a folder",
  examples: [
    "patchlab apply",
    "patchlab apply 3f2a --merge=squash --dry-run",
    "patchlab apply 3f2a --branch fix-login",
    "patchlab apply 3f2a -- src '*.md'",
    "patchlab apply ../other-clone work.patch",
  ],
  args: {
    target: {
      type: "positional",
      description: "A sandbox's name, or the start of its id; with a patch file, a folder",
    },
    "patch-file": { type: "positional", description: "A patch to apply to that folder's files" },
    branch: {
      type: "string",
      valueHint: "NAME",
      description: "Put the work on a new branch on top of HEAD, and leave your files alone",
    },
    merge: {
      type: "enum",
      options: ["commit", "squash"],
      bare: "commit",
      joinedOnly: true,
      description: "Make a merge commit (--merge) or one commit (--merge=squash) instead of repeating each commit",
    },
    repository: REPOSITORY_FLAG,
    ...COMMIT_FLAGS,
    // There is no question for it to skip.
    force: { type: "boolean", hidden: true },
  },
  takesTrailing: true,
  async run(args, app, paths) {
    const { target, "patch-file": patchFile, merge, branch, "dry-run": dryRun } = args;
    if (target !== undefined && patchFile !== undefined) {
      if (merge) throw new UsageError("--merge does not apply to a patch file", "For a squash, write --merge=squash");
      if (branch !== undefined || paths.length > 0)
        throw new UsageError("A patch file is applied whole, to a folder", "A sandbox's paths all go after --");
      if (!existsSync(target)) {
        const hint = `For some of a sandbox's files, write ${displayCommand(["patchlab", "apply", target, "--", patchFile])}`;
        throw new PatchlabError(`${resolve(target)} is not a folder`, { hints: [hint] });
      }
      const stat = await applyPatchFile(target, patchFile, { dryRun, events: app.events });
      return print(stat ? `${dryRun ? "Would apply" : "Applied"} ${patchFile}\n${stat}` : "The patch is empty");
    }
    if (merge && target !== undefined && Object.hasOwn(MODES, target))
      throw new UsageError(`--merge takes its value after an equals sign`, `Write --merge=${target}`);
    if (target !== undefined && (await Bun.file(target).exists())) {
      throw new UsageError(
        "A patch file needs a folder before it",
        `Write ${displayCommand(["patchlab", "apply", ".", target])}`,
        `For the agent's changes to that file, write ${displayCommand(["patchlab", "apply", "--", target])}`,
      );
    }
    if (branch !== undefined) await requireBranchName(branch);
    await withCollectedWork(await findSandbox(app, target), async (sandbox) => {
      const { one, only } = await chooseWork(sandbox, args.repository, paths);
      const options: WorkOptions = { ...readCommitFlags(args), mode: merge ? MODES[merge] : "commits", only };
      await warnOfDoubts(sandbox);
      if (branch === undefined) reportApplied(sandbox, await applyWork(sandbox, one, options), options);
      else reportBranch(branch, await applyToBranch(sandbox, one, branch, options), options);
    });
  },
});

/** Paths can say which repository is meant. */
async function chooseWork(
  sandbox: Sandbox,
  name: string | undefined,
  paths: readonly string[],
): Promise<{ one: SandboxRepository; only: Pathspecs }> {
  const pathspecs = await pathspecsFor(sandbox, paths);
  const [first, ...others] = sandbox.repositories.filter(({ index }) => pathspecs.has(index));
  const one = first && others.length === 0 && name === undefined ? first : chooseRepository(sandbox, name);
  const only = pathspecs.get(one.index) ?? [];
  if (only.length < paths.length)
    throw new UsageError(`Not all of those paths are in ${one.record.root}`, "Apply to one repository at a time");
  await requireMatches(one.repository.git, ...workRange(one.record), only);
  return { one, only };
}

function reportBranch(branch: string, { commitCount, stat, isNew }: BranchResult, options: WorkOptions): void {
  const commits = plural(commitCount, "commit");
  if (commitCount === 0) print(nothingToApply(isNew ? "HEAD" : branch, options));
  else if (isNew)
    print(`${options.dryRun ? "Would make" : "Made"} the branch ${branch}, with ${commits} on top of HEAD\n${stat}`);
  else print(`${options.dryRun ? "Would add" : "Added"} ${commits} to ${branch}\n${stat}`);
}

function nothingToApply(place: string, { only = [] }: WorkOptions): string {
  return `Nothing to apply: ${place} has all of the agent's work${only.length > 0 ? " in those paths" : ""}`;
}

function reportApplied({ label }: Sandbox, { root, branch, plan }: Applied, options: WorkOptions): void {
  if (!plan) {
    print(nothingToApply(root, options));
    return;
  }
  const { dryRun } = options;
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
  if (application.tip !== plan.workTip && !dryRun) log.info(`Bring the other files with: patchlab apply ${label}`);
  if (application.outcome !== "conflicts") return;

  if (plan.mayRepeatConflicts)
    log.warn(
      "An earlier apply left conflicts too. patchlab cannot tell whether you resolved them, so they may be the same",
    );
  const names = nameList(conflicts, Number.POSITIVE_INFINITY);
  const byAgent = resolvingCommands(label);
  if (dryRun)
    throw new PatchlabError(`There would be conflicts in ${names}`, {
      hints: [`To leave them to the agent: ${byAgent}`],
    });
  throw new PatchlabError(`Conflicts in ${names}`, {
    hints: [
      `Resolve the marked lines${plan.stagesConflicts ? ", then git add and git commit" : ""}`,
      "A file without marks is binary, or deleted on one side. The agent's version stays on its branch.",
      `Or undo this with: ${undoCommand(root, plan)}`,
      `and leave them to the agent: ${byAgent}`,
    ],
  });
}

function undoCommand(root: string, { stagesConflicts, application: { before, after } }: ApplyPlan): string {
  const git = process.cwd() === root ? "git" : displayCommand(["git", "-C", root]);
  if (stagesConflicts) return `${git} reset --merge`;
  return `${git} diff-tree -p --binary ${after.slice(0, 12)} ${before.slice(0, 12)} | ${git} apply --whitespace=nowarn`;
}
