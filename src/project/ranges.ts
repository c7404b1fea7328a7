// Version ranges. Each ecosystem's spelling is turned into npm's, which Bun can test.

const COMPARISON = String.raw`(?:[<>]=?|[=^~])? ?v?(?:\d+|[x*])(?:\.(?:\d+|[x*])){0,2}`;
const NPM_RANGE = new RegExp(`^${COMPARISON}(?: (?:- |\\|\\| )?${COMPARISON})*$`, "i");

export interface Range {
  readonly allowed: string;
  /** Python's and Composer's `!=`. */
  readonly excluded: readonly string[];
}

/** Nothing for text that is no range, which Bun would take to allow everything. */
export function parseRange(text: string, dialect: "npm" | "composer" = "npm"): Range | undefined {
  const exclusion = /!=\s*(\d[\d.*]*)/g;
  // `~=3.10`, `~> 3.1` and Composer's `~8.1` let the last number that they give rise.
  const lastMayRise = dialect === "composer" ? /~\s*(\d+\.\d+)(?![.\d])/g : /~[=>]\s*(\d+\.\d+)(?![.\d])/g;
  const allowed = text
    .replace(exclusion, " ")
    .replace(/(?<=\d)[-.]?(?:a|b|rc|dev|alpha|beta)[.\d]*|@\w+/gi, "")
    .replace(lastMayRise, "^$1")
    .replace(/~[=>]/g, "~")
    .replace(/==+/g, "=")
    .replace(/\|+/g, " || ")
    .replace(/([<>=^~])\s+/g, "$1")
    .replace(/[\s,]+/g, " ")
    .trim();
  const excluded = [...text.matchAll(exclusion)].map(([, version = ""]) => version);
  if (allowed === "" && excluded.length > 0) return { allowed: "*", excluded };
  return NPM_RANGE.test(allowed) ? { allowed, excluded } : undefined;
}

/** A version such as `3.12` stands for its latest release, as an image's tag does. */
export function allows({ allowed, excluded }: Range, version: string): boolean {
  const latest = `${version}.999.999`.split(".").slice(0, 3).join(".");
  return Bun.semver.satisfies(latest, allowed) && !excluded.some((range) => Bun.semver.satisfies(latest, range));
}

export function isWithin(version: string, allowed: string): boolean {
  return allows({ allowed, excluded: [] }, version);
}

/** For a range as narrow as `~20.11.0` or `==3.11.4`: the versions that it names, and their release lines. */
export function versionsNamedBy({ allowed }: Range): string[] {
  const named = allowed.match(/\d+(\.\d+)*/g) ?? [];
  return named.flatMap((version) => [version.split(".").slice(0, 2).join("."), version]);
}
