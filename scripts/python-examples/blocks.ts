// The code blocks of a pack's Markdown pages.
import { join } from "node:path";
import * as v from "valibot";
import { PatchlabError } from "../../src/support/errors.ts";

/** The words after the opening fence: the language, then `key=value`. */
const Fence = v.strictObject({
  language: v.picklist(["python", "sh", "toml", "json", "yaml", "dockerfile", "markdown", "text", "console"]),
  /** Its path in the sample project, which all pages share. */
  file: v.optional(v.string()),
  /** A shell block runs in that project, and not in an empty folder. */
  in: v.optional(v.literal("project")),
  /** It runs on this release, with the standard library alone. */
  python: v.optional(v.string()),
});

export interface Block extends v.InferOutput<typeof Fence> {
  /** The page, and the line of the opening fence. */
  readonly origin: string;
  readonly code: string;
}

export async function findBlocks(folder: string): Promise<Block[]> {
  const blocks: Block[] = [];
  for (const path of (await Array.fromAsync(new Bun.Glob("**/*.md").scan(folder))).sort()) {
    const text = await Bun.file(join(folder, path)).text();
    for (const { index, 1: words = "", 2: code = "" } of text.matchAll(/^```([^\n]*)\n(.*?)^```$/gms)) {
      const origin = `${path}:${text.slice(0, index).split("\n").length}`;
      const [language, ...settings] = words.split(" ");
      const fence = v.safeParse(Fence, { language, ...Object.fromEntries(settings.map((word) => word.split("="))) });
      if (!fence.success) throw new PatchlabError(`${origin}: ${fence.issues[0].message}`);
      blocks.push({ ...fence.output, origin, code });
    }
  }
  return blocks;
}

/** A name for the block's file or folder that Python can import. */
export function nameOf({ origin }: Block): string {
  return origin.replace(/\W/g, "_");
}
