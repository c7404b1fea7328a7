// A sandbox of one folder also gets the agent's instructions and permission rules from the folders above it.

import { realpath } from "node:fs/promises";
import { join, posix, relative } from "node:path";
import { Folder } from "../../project/folder.ts";
import { isInside } from "../../support/files.ts";
import type { ToolRegistry } from "../../tools/registry.ts";
import { Git } from "../../workspace/git/git.ts";
import { foldersAbove, foldersDownTo, splitRecords, toText } from "../../workspace/git/paths.ts";
import { isInSources } from "../../workspace/scope.ts";
import type { Placement } from "../state/plan.ts";

/** Most agents read one of these. */
const COMMON_NAMES = ["AGENTS.md", "CLAUDE.md"];
const MOST_FILES = 1000;

/** Those of every built-in tool, since a shell may start any of them. */
export async function withRules(placement: Placement, tools: ToolRegistry, ignored: Set<string>): Promise<Placement> {
  const { root, scope } = placement;
  if (scope.sources.includes("")) return placement;
  const tree = { root, copied: new Set<string>(), ignored };
  const folders = [...new Set(scope.sources.flatMap(foldersDownTo))].map((path) => new Folder(tree, path));
  const searches = tools.builtIns.flatMap(({ findRules }) =>
    findRules ? folders.map((folder) => findRules((name) => folder.text(name))) : [],
  );
  const patterns = [...new Set([...COMMON_NAMES, ...(await Promise.all(searches)).flat()])];
  const globs = folders.flatMap(({ path }) => patterns.map((pattern) => posix.join(escapeGlob(path), pattern)));

  const named = await listFiles(root, globs);
  const all = new Set([...named, ...(await listFiles(root, await linkTargets(root, named)))]);
  const rules = [...all]
    .filter((path) => !isInSources(scope, path))
    .sort((a, b) => foldersAbove(a).length - foldersAbove(b).length);
  if (rules.length > MOST_FILES)
    ignored.add(`${rules[MOST_FILES]}: only ${MOST_FILES} files of rules come from above (--workdir DIR copies all)`);
  return rules.length > 0 ? { ...placement, scope: { ...scope, rules: rules.slice(0, MOST_FILES) } } : placement;
}

/** Tracked or not, but not ignored. */
async function listFiles(root: string, globs: readonly string[]): Promise<string[]> {
  const pathspecs = globs.filter((glob) => !/^\.\.(\/|$)|^\.\/?$|\0/.test(glob)).map((glob) => `:(glob)${glob}`);
  if (pathspecs.length === 0) return [];
  const list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", ...pathspecs];
  return splitRecords(await new Git(root).bytes(list)).map(toText);
}

async function linkTargets(root: string, paths: readonly string[]): Promise<string[]> {
  const resolveLink = async (path: string): Promise<string[]> => {
    // A link that leads nowhere on the host brings nothing.
    const target = await realpath(join(root, path)).catch(() => root);
    const isElsewhere = target !== root && target !== join(root, path) && isInside(root, target);
    return isElsewhere ? [escapeGlob(relative(root, target))] : [];
  };
  return (await Promise.all(paths.slice(0, MOST_FILES).map(resolveLink))).flat();
}

function escapeGlob(path: string): string {
  return path.replace(/[\\*?[]/g, "\\$&");
}
