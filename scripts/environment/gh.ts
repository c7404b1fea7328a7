import { type CondaOrder, installFromConda } from "./conda.ts";

const GH: CondaOrder = { name: "gh-2", packages: ["gh=2"], programs: ["gh"] };

/** Returns a folder for PATH. */
export function installGh(): Promise<string> {
  return installFromConda(GH);
}
