import { join } from "node:path";
import { readText } from "../../support/files.ts";
import { homeFolder } from "../../support/paths.ts";
import type { Repository } from "../repository.ts";

/**
 * The ignore rules that hold on the host but do not travel with the files: the user's own, and those of
 * `.gitignore` files that stay behind. Without them, build output would count as the agent's work.
 */
export async function ignoreRules(repository: Repository, leftBehind: readonly string[]): Promise<string> {
  const configHome = process.env.XDG_CONFIG_HOME || join(homeFolder(), ".config");
  const configured = (await repository.setting("core.excludesfile"))?.replace(/^~(?=\/)/, homeFolder());
  const local = await repository.host.text(["rev-parse", "--path-format=absolute", "--git-path", "info/exclude"]);
  const personal = [configured ?? join(configHome, "git/ignore"), local].map(readText);
  const moved = leftBehind
    .toSorted((a, b) => a.length - b.length)
    .map(async (path) => moveRules((await readText(join(repository.root, path))) ?? "", path.replace(/[^/]*$/, "")));
  return (await Promise.all([...personal, ...moved])).filter(Boolean).join("\n");
}

/** Rewrites the rules of a folder's `.gitignore` to mean the same at the root. `folder` ends in a slash, or is empty. */
export function moveRules(text: string, folder: string): string {
  const literalFolder = folder.replace(/[\\*?[]/g, "\\$&");
  return text
    .split(/\r?\n/)
    .filter((line) => line.trim() !== "" && !line.startsWith("#"))
    .map((line) => {
      const [negation, pattern] = line.startsWith("!") ? ["!", line.slice(1)] : ["", line];
      const isAnchored = pattern.trimEnd().slice(0, -1).includes("/");
      return `${negation}/${literalFolder}${isAnchored ? pattern.replace(/^\//, "") : `**/${pattern}`}`;
    })
    .join("\n");
}
