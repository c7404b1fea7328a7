// Which files a program wrote, so that they need not bury those that the agent did.

import { basename } from "node:path";
import type { Git } from "../../workspace/git/git.ts";

export type Generated = "lockfile" | "generated";

const LOCKFILE =
  /(\.lock[b]?|\.lockfile|[.-]lock\.(json|ya?ml|hcl))$|^(go(\.work)?\.sum|npm-shrinkwrap\.json|Package\.resolved)$/;
const GENERATED = /\.(min\.(js|css)|(js|css)\.map|pb\.(go|cc|h)|g\.dart|generated\.\w+)$|_pb2(_grpc)?\.pyi?$/;

/** `linguist-generated` is read from the baseline, so that the agent cannot use it to fold its work away. */
export async function findGenerated(
  git: Git,
  baseline: string,
  paths: readonly string[],
): Promise<(Generated | undefined)[]> {
  if (paths.length === 0) return [];
  const query = ["check-attr", "--cached", "-z", "--stdin", "linguist-generated"];
  const input = paths.map((path) => `${path}\0`).join("");
  const answers = (await git.withIndex(baseline, (indexed) => indexed.text(query, { input }))).split("\0");
  return paths.map((path, index) => {
    const attribute = answers[index * 3 + 2];
    if (attribute === "unset" || attribute === "false") return undefined;
    if (LOCKFILE.test(basename(path))) return "lockfile";
    return attribute === "set" || attribute === "true" || GENERATED.test(path) ? "generated" : undefined;
  });
}
