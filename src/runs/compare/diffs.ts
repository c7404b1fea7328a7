import { workRange } from "../../sandbox/state/record.ts";
import type { Sandbox } from "../../sandbox/state/sandbox.ts";
import { readLines } from "../../support/streams.ts";
import { diffCommand } from "../../workspace/patch.ts";
import { pathPrefix } from "../report/wording.ts";

export interface Diff {
  readonly lines: readonly string[];
  readonly isCutShort: boolean;
}

const MOST_CHARACTERS = 300_000;

/** As much of a sandbox's diff as a page can hold. */
export async function readDiff(sandbox: Sandbox | undefined): Promise<Diff> {
  const lines: string[] = [];
  let room = MOST_CHARACTERS;
  const repositories = sandbox?.repositories ?? [];
  for (const { repository, record } of repositories) {
    const prefix = pathPrefix(record.root, repositories.length);
    const command = diffCommand(...workRange(record));
    await repository.git.pipe(
      [...command, `--src-prefix=a/${prefix}`, `--dst-prefix=b/${prefix}`],
      {},
      async (output) => {
        for await (const line of readLines(output)) {
          room -= line.length + 1;
          if (room >= 0) lines.push(line);
        }
      },
    );
  }
  return { lines, isCutShort: room < 0 };
}
