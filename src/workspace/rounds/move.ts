// Brings a container that has been worked in to the commit that `update` or `undo` has made on the host.

import * as v from "valibot";
import { shellScript } from "../../support/runner.ts";
import type { Parsed } from "../../support/schemas.ts";
import { diffTrees } from "../git/trees.ts";
import type { Repository } from "../repository.ts";
import { revisionLines } from "../scratch.ts";
import moveScript from "../scripts/move.sh" with { type: "text" };
import type { Baseline } from "../snapshot/snapshot.ts";
import type { Checkout, ContainerRepository } from "../transfer.ts";
import { ignoreNewFiles, refObjects } from "../transfer.ts";

/** Where a container still is, in its own history. */
export const StaleCheckout = v.object({ tip: v.string(), baseline: v.string() });
export type StaleCheckout = Parsed<typeof StaleCheckout>;

/** Ignored files, stashes and side branches stay. It can be cut off and run again. */
export async function moveCheckout(checkout: Checkout, stale: StaleCheckout): Promise<void> {
  const { repository, inside, tip } = checkout;
  const expected = [stale.tip, stale.baseline];
  const [changes] = await Promise.all([
    diffTrees(repository.git, stale.tip, tip),
    // Only work that had a credential taken out is unknown there, so asking comes second.
    sendAndMove(checkout, stale, expected).catch(async (error) => {
      const known = await commitsInside(inside, expected);
      if (known.length === expected.length) throw error;
      await sendAndMove(checkout, stale, known);
    }),
  ]);
  // Otherwise a rule that has gone would turn a folder such as node_modules into work.
  if (changes.some(({ path }) => /(^|\/)\.gitignore$/.test(path))) await ignoreNewFiles(inside);
}

async function sendAndMove(checkout: Checkout, stale: StaleCheckout, known: readonly string[]): Promise<void> {
  const { repository, inside, baseline, tip, folders } = checkout;
  const { git } = repository;
  const [refs, hasGrown] = await Promise.all([
    survivingRefs(repository, baseline),
    git.isAncestor(stale.baseline, baseline.innerCommit),
  ]);
  const revisions = [
    ...baseline.shallow.map((commit) => `--shallow ${commit}`),
    stale.tip,
    tip,
    baseline.innerCommit,
    ...refs,
    // A history that was rewritten from another start shares its files with the old one, but no commit.
    ...known.flatMap((commit) => (hasGrown ? `^${commit}` : [`^${commit}`, `^${commit}^{tree}`])),
  ];
  const script = shellScript(
    moveScript,
    inside.path,
    known.join(" "),
    stale.tip,
    tip,
    baseline.innerCommit,
    baseline.shallow.join("\n"),
    refs[0] ?? "",
    baseline.ignoreRules,
    ...folders.map((folder) => folder || "."),
  );
  const pack = ["pack-objects", "--revs", "--stdout", "--quiet", "--delta-base-offset", "--window=0"];
  await git.pipe(pack, { input: `${revisions.join("\n")}\n` }, (input) => inside.container.text(script, { input }));
}

async function commitsInside({ container, path }: ContainerRepository, commits: readonly string[]): Promise<string[]> {
  const script = 'cd "$1" && shift && for commit; do ! git cat-file -e "$commit" || echo "$commit"; done';
  const found = await container.lines(shellScript(script, path, ...commits));
  return commits.filter((commit) => found.includes(commit));
}

/** A stopped container is moved when it next wakes, and by then the host may have pruned a branch or tag. */
async function survivingRefs(repository: Repository, { refs }: Baseline): Promise<string[]> {
  const objects = refs ? await refObjects(repository, refs) : [];
  const answers = await repository.git.text(["cat-file", "--batch-check"], { input: revisionLines(objects, []) });
  return / missing$/m.test(answers) ? [] : objects;
}
