import { readFileSync } from "node:fs";
import { join } from "node:path";

const ASSETS = join(import.meta.dir, "../assets/packs");

/** Runs at build time: the text of every file, by pack and then by path inside the pack. */
export function readPackAssets(): Record<string, Record<string, string>> {
  const packs: Record<string, Record<string, string>> = {};
  for (const path of [...new Bun.Glob("*/**").scanSync(ASSETS)].sort()) {
    const [pack = "", ...rest] = path.split("/");
    packs[pack] = { ...packs[pack], [rest.join("/")]: readFileSync(join(ASSETS, path), "utf8") };
  }
  return packs;
}
