import { join } from "node:path";
import { CACHE } from "./cache.ts";
import { downloadPrograms } from "./download.ts";

export type Major = 1 | 2;

export const OPENCODE_RELEASES = {
  1: { version: "1.19.5", package: `opencode-${process.platform}-${process.arch}` },
  2: { version: "2.2.5", package: `@opencode/cli-${process.platform}-${process.arch}` },
} as const;

/** A folder that holds nothing but `opencode`, to put on PATH. */
export function openCodeFolder(major: Major): string {
  return join(CACHE, `opencode-${OPENCODE_RELEASES[major].version}`);
}

export function downloadOpenCode(major: Major): Promise<void> {
  const release = OPENCODE_RELEASES[major];
  return downloadPrograms(release.package, release.version, openCodeFolder(major));
}
