// Merges in a repository of its own, so that the marks are always the same and no merge driver of the user's runs.

import { join } from "node:path";
import type { Git } from "../git/git.ts";
import type { GitPath } from "../git/paths.ts";
import { splitRecords } from "../git/paths.ts";
import { requireMergingGit } from "../git/version.ts";
import { authoredBy } from "../repository.ts";
import type { Scratch } from "../scratch.ts";
import { LABELS } from "./conflicts.ts";

export type Side = keyof typeof LABELS;

export interface Conflict {
  readonly paths: readonly GitPath[];
  readonly description: string;
}

export interface Merged {
  /** With marks where lines conflict. For any other conflict, mostly the agent's version. */
  readonly tree: string;
  readonly conflicts: readonly Conflict[];
}

const SETTINGS = ["merge.conflictStyle=merge", "merge.directoryRenames=true", "merge.renormalize=false"];

export class Merger {
  private constructor(private readonly git: Git) {}

  static async open({ git, folder, repository }: Scratch, sampleId: string): Promise<Merger> {
    const root = join(folder, "merging");
    const format = sampleId.length === 64 ? "sha256" : "sha1";
    await git.in(folder).text(["init", "--quiet", "--bare", "--template=", `--object-format=${format}`, root]);
    await Bun.write(join(root, "info/attributes"), "* merge !conflict-marker-size\n");
    const env = { GIT_DIR: root, GIT_ATTR_SOURCE: undefined, ...authoredBy(await repository.identity()) };
    return new Merger(git.in(root).with(env, SETTINGS));
  }

  /** Each is a commit or a tree. */
  async merge(base: string, sides: Readonly<Record<Side, string>>): Promise<Merged> {
    const { git } = this;
    // Before git 2.40 `merge-tree` finds the base itself, so both sides are put on a common parent.
    const root = await git.commitTree(`${base}^{tree}`, [], "base");
    const branch = async (side: Side): Promise<string> =>
      `update refs/heads/${LABELS[side]} ${await git.commitTree(`${sides[side]}^{tree}`, [root], side)}\n`;
    await git.text(["update-ref", "--stdin"], {
      input: (await Promise.all([branch("agent"), branch("user")])).join(""),
    });

    const args = ["merge-tree", "--write-tree", "-z", "--name-only", LABELS.agent, LABELS.user];
    const result = await git.attempt(args);
    const [tree, ...rest] = splitRecords(result.stdout);
    // 1 means conflicts. After any higher code, the output means nothing.
    if (!tree || result.exitCode > 1) {
      await requireMergingGit();
      throw git.failure(args, result);
    }
    return { tree, conflicts: result.exitCode === 0 ? [] : parseConflicts(rest.slice(rest.indexOf("") + 1)) };
  }
}

/** Each of git's messages is a count, that many paths, a kind and a text. */
function parseConflicts(records: string[]): Conflict[] {
  const conflicts: Conflict[] = [];
  while (records.length > 0) {
    const paths = records.splice(0, Number(records.shift()));
    const [kind = "", description = ""] = records.splice(0, 2);
    if (kind.startsWith("CONFLICT")) conflicts.push({ paths, description });
  }
  if (conflicts.length === 0) throw new Error("git found conflicts, and named none");
  return conflicts;
}
