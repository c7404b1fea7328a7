// Which files a program wrote, so that they need not bury those that the agent did.

import { basename } from "node:path";
import { attributesIn } from "../../workspace/git/attributes.ts";
import type { Git } from "../../workspace/git/git.ts";
import { toGitPath } from "../../workspace/git/paths.ts";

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
  const attributes = await attributesIn(git, baseline, "linguist-generated", paths.map(toGitPath));
  return paths.map((path, index) => {
    const attribute = attributes[index];
    if (attribute === "unset" || attribute === "false") return undefined;
    if (LOCKFILE.test(basename(path))) return "lockfile";
    return attribute === "set" || attribute === "true" || GENERATED.test(path) ? "generated" : undefined;
  });
}
