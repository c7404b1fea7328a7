import { TreePart, withIndexOf } from "./edit-tree.ts";
import type { Git } from "./git.ts";
import type { GitPath } from "./paths.ts";
import { joinRecords, splitRecords, toText } from "./paths.ts";
import type { Entry } from "./trees.ts";

const NO_FILTER = ["unspecified", "unset", "set", ""];

/** Each path's `filter` attribute, as git words it. By the files on disk, or by the index alone. */
export function readFilterAttributes(git: Git, paths: readonly GitPath[], from: "disk" | "index"): Promise<string[]> {
  return checkAttribute(git, "filter", paths, from === "index" ? ["--cached"] : []);
}

/** Each path's attribute of that name, by the `.gitattributes` files of a tree. */
export async function attributesIn(git: Git, tree: string, name: string, paths: readonly GitPath[]): Promise<string[]> {
  const files = (await TreePart.read(git, tree, paths)).files().filter(isAttributesFile);
  return withIndexOf(git, files, (indexed) => checkAttribute(indexed, name, paths, ["--cached"]));
}

export function isAttributesFile({ path }: Entry): boolean {
  return /(^|\/)\.gitattributes$/.test(path);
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
  const names = paths.length > 0 ? await attributesIn(git, tree, "filter", paths) : [];
  return new Map(
    paths.flatMap((path, index) => (namesFilter(names[index] ?? "") ? [[path, toText(names[index] ?? "")]] : [])),
  );
}

async function checkAttribute(
  git: Git,
  name: string,
  paths: readonly GitPath[],
  flags: readonly string[],
): Promise<string[]> {
  const query = ["check-attr", ...flags, "-z", "--stdin", name];
  const answers = splitRecords(await git.bytes(query, { input: joinRecords(paths) }));
  return paths.map((_, index) => answers[index * 3 + 2] ?? "");
}
