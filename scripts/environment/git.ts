import type { CondaOrder } from "./conda.ts";

export const OLDEST_GIT: CondaOrder = { name: "git-2.38", packages: ["git=2.38"], programs: ["git"] };

/** Not pinned, and looked up again each month, so that the tests meet a new git when users do. */
export const NEWEST_GIT: CondaOrder = {
  name: `git-${new Date().toISOString().slice(0, "YYYY-MM".length)}`,
  packages: ["git"],
  programs: ["git"],
};
