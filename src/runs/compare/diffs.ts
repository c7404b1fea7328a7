import type { Sandbox } from "../../sandbox/sandbox.ts";
import { readLines } from "../../support/text.ts";
import { diffCommand } from "../../workspace/patch.ts";

export interface Diff {
  readonly lines: readonly string[];
  readonly isCutShort: boolean;
}

const MOST_CHARACTERS = 300_000;

/** As much of a sandbox's diff as a page can hold. */
export async function readDiff(sandbox: Sandbox | undefined): Promise<Diff> {
  const lines: string[] = [];
  let room = MOST_CHARACTERS;
  for (const { repository, record } of sandbox?.members ?? []) {
    await repository.git.pipe(diffCommand(record.baseline.commit, record.work.tip), {}, async (output) => {
      for await (const line of readLines(output)) {
        room -= line.length + 1;
        if (room >= 0) lines.push(line);
      }
    });
  }
  return { lines, isCutShort: room < 0 };
}
