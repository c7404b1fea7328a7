import { type Fingerprint, findCredentials } from "../support/fingerprints.ts";
import type { Git } from "./git.ts";
import { readObjects } from "./objects.ts";
import type { Translation } from "./translate.ts";

export interface Leak {
  /** File names, or "a commit message". */
  readonly places: readonly string[];
  /** The latest commit whose history is free of credentials. */
  readonly safeTip: string;
}

/** Looks for staged credentials in everything that the commits since `base` add. */
export async function findLeak(
  git: Git,
  base: string,
  { tip, lfsContent }: Translation,
  fingerprints: readonly Fingerprint[],
): Promise<Leak | undefined> {
  if (fingerprints.length === 0 || tip === base) return undefined;
  const newObjects = async (commit: string): Promise<Map<string, string | undefined>> => {
    const lines = await git.lines(["rev-list", "--objects", commit, `^${base}`]);
    const named = lines.map((line) => /^(\w+)(?: (.*))?$/s.exec(line) ?? []);
    return new Map(named.map(([, oid = "", path]) => [lfsContent.get(oid) ?? oid, path]));
  };

  const objects = await newObjects(tip);
  const holders = new Map<string, string[]>();
  await readObjects(git, [...objects.keys()], ({ name, content }) => {
    for (const found of findCredentials(content, fingerprints))
      holders.set(found, [...(holders.get(found) ?? []), name]);
  });
  const tainted = new Set<string>();
  for (const [credential, oids] of holders) {
    // A key that the user's own files already hold is no news to the branch.
    const isTheirs = await git.succeeds(["grep", "--quiet", "--fixed-strings", "-f", "-", base], { input: credential });
    for (const oid of isTheirs ? [] : oids) tainted.add(oid);
  }
  if (tainted.size === 0) return undefined;

  let safeTip = base;
  for (const commit of await git.lines(["rev-list", "--first-parent", "--reverse", tip, `^${base}`])) {
    if ([...(await newObjects(commit)).keys()].some((oid) => tainted.has(oid))) break;
    safeTip = commit;
  }
  const placeOf = (path: string | undefined): string =>
    path === undefined ? "a commit message" : path || "a file name";
  return { safeTip, places: [...new Set([...tainted].map((oid) => placeOf(objects.get(oid))))] };
}
