import { statfsSync } from "node:fs";
import { resolve } from "node:path";

const NEARLY_NOTHING = 1024 ** 2;

/** A line for each of these folders whose disk is full. git often fails without saying that this is why. */
export function describeFullDisks(folders: readonly string[]): string[] {
  const isFull = (folder: string): boolean => {
    try {
      const { bavail, bsize, blocks } = statfsSync(folder);
      return blocks > 0 && bavail * bsize < NEARLY_NOTHING;
    } catch {
      return false;
    }
  };
  return folders.filter(isFull).map((folder) => `The disk that holds ${resolve(folder)} is full`);
}
