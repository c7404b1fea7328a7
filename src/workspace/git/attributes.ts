import type { Git } from "./git.ts";
import type { GitPath } from "./paths.ts";
import { joinRecords, splitRecords, toText } from "./paths.ts";
import type { Entry } from "./trees.ts";

const NO_FILTER = ["unspecified", "unset", "set", ""];

/** Each path's `filter` attribute, as git words it. By the files on disk, or by the index alone. */
export async function readFilterAttributes(
  git: Git,
  paths: readonly GitPath[],
  from: "disk" | "index",
): Promise<string[]> {
  const query = ["check-attr", ...(from === "index" ? ["--cached"] : []), "-z", "--stdin", "filter"];
  const answers = splitRecords(await git.bytes(query, { input: joinRecords(paths) }));
  return paths.map((_, index) => answers[index * 3 + 2] ?? "");
}

/** The same by the `.gitattributes` files of a tree. */
export function filterAttributesIn(git: Git, tree: string, paths: readonly GitPath[]): Promise<string[]> {
  return git.withIndex(tree, (indexed) => readFilterAttributes(indexed, paths, "index"));
}

export function namesFilter(attribute: string): boolean {
  return !NO_FILTER.includes(attribute);
}

/** By its path, the filter of each of `files` that has one in `tree`. */
export async function filtersIn(
  git: Git,
  tree: string,
  files: readonly Pick<Entry, "path">[],
): Promise<Map<GitPath, string>> {
  const paths = [...new Set(files.map(({ path }) => path))];
  const names = paths.length > 0 ? await filterAttributesIn(git, tree, paths) : [];
  return new Map(
    paths.flatMap((path, index) => (namesFilter(names[index] ?? "") ? [[path, toText(names[index] ?? "")]] : [])),
  );
}
