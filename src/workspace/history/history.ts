// The history that a sandbox gets: recent commits with their tags and the base branch, without the hidden files.

import { messageOf } from "../../support/errors.ts";
import { parseCommit } from "../git/commits.ts";
import type { Git } from "../git/git.ts";
import { missingObjects, readObjects } from "../git/objects.ts";
import type { Repository } from "../repository.ts";
import { BOUNDS, type Bounds, countAffordable, recentLinks } from "./bounds.ts";
import { type GraphCommit, type Link, readGraph } from "./graph.ts";
import { findHidden, type Hiding, type Tip } from "./hidden.ts";
import { listBranches, listTags, type Ref } from "./refs.ts";
import { rewriteHistory } from "./rewrite.ts";

export interface History extends Pick<Hiding, "disguised"> {
  /** The tip as the container has it. */
  readonly commit: string;
  /** Commits that name parents which the container does not get. */
  readonly shallow: readonly string[];
  /** A blob with a line for each branch and tag: its full name, then its object. */
  readonly refs?: string;
  /** Old commits lack files that a partial clone has not downloaded. */
  readonly hasGaps: boolean;
  /** Why the tip comes alone, where git cannot read what came before. */
  readonly problem?: string;
}

interface Selection {
  readonly links: readonly Link[];
  readonly branches: readonly Ref[];
  readonly tags: readonly Ref[];
}

export async function prepareHistory(repository: Repository, tip: Tip, bounds: Bounds = BOUNDS): Promise<History> {
  try {
    const [branches, tags] = await Promise.all([listBranches(repository), listTags(repository.git)]);
    const fileCount = tip.admitted.length + tip.hidden.length;
    const links = await recentLinks(repository.git, { tip: tip.commit, fileCount, branches, tags }, bounds);
    return await writeHistory(repository, tip, { links, branches, tags }, bounds);
  } catch (error) {
    // The agent can work without history. A cause that lies elsewhere, such as a full disk, fails again here.
    const alone = await writeHistory(repository, tip, { links: [], branches: [], tags: [] }, bounds);
    return { ...alone, problem: messageOf(error) };
  }
}

async function writeHistory(repository: Repository, tip: Tip, selection: Selection, bounds: Bounds): Promise<History> {
  const { git } = repository;
  const { graph, hiding, hasGaps } = await readWithinBounds(repository, tip, selection, bounds);
  const tagsOf = Map.groupBy(selection.tags, ({ commit }) => commit);
  const tags = graph.flatMap(({ id }) => tagsOf.get(id) ?? []).slice(0, bounds.tags);
  const rewritten = await rewriteHistory(repository, { graph, tags, tip, isHidden: hiding.isHidden });

  const inner = (oid: string): string => rewritten.get(oid) ?? oid;
  const lines = [...selection.branches, ...tags].map(({ name, oid }) => `${name} ${inner(oid)}\n`);
  const input = Buffer.from(lines.join(""), "latin1");
  const realStarts = graph.filter(({ id, parents }) => parents.length === 0 && !rewritten.has(id));
  const [refs, shallow] = await Promise.all([
    lines.length > 0 ? git.text(["hash-object", "-w", "--stdin"], { input }) : undefined,
    namingParents(git, realStarts),
  ]);
  return { commit: inner(tip.commit), shallow, refs, disguised: hiding.disguised, hasGaps };
}

async function readWithinBounds(
  repository: Repository,
  tip: Tip,
  { links, branches }: Selection,
  bounds: Bounds,
): Promise<{ graph: GraphCommit[]; hiding: Hiding; hasGaps: boolean }> {
  const { git } = repository;
  const heads = [tip.commit, ...branches.map(({ commit }) => commit)] as const;
  const whole = await readGraph(git, heads, links);
  const missing = await missingObjects(
    repository,
    whole.map(({ id }) => id),
  );
  const hiding = await findHidden(repository, whole, tip, missing);
  const current = new Set(tip.admitted.map(({ oid }) => oid));
  const count = await countAffordable(
    git,
    whole.slice(0, links.length),
    (file) => !current.has(file.oid) && !hiding.isHidden(file),
    bounds,
  );
  const hasGaps = missing.difference(new Set(missing.size > 0 ? tip.hidden.map(({ oid }) => oid) : [])).size > 0;
  // What is hidden was judged on the whole, which has every file of the part.
  const graph = count < links.length ? await readGraph(git, heads, links.slice(0, count), whole) : whole;
  return { graph, hiding, hasGaps };
}

/** By their text, since git shows no parents where the host's own clone is shallow. */
async function namingParents(git: Git, commits: readonly GraphCommit[]): Promise<string[]> {
  const found: string[] = [];
  await readObjects(
    git,
    commits.map(({ id }) => id),
    ({ name, content }) => {
      if (parseCommit(content.toString("latin1")).parents.length > 0) found.push(name);
    },
  );
  return found.sort();
}
