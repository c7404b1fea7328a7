// What this machine could not run. `npm test` lists it at the end.
import { appendFileSync } from "node:fs";
import { log } from "../../src/cli/output/log.ts";
import { PatchlabError } from "../../src/support/errors.ts";

/** Names the file that holds the list, which the tests' own processes add to. */
export const NOT_RUN_VARIABLE = "PATCHLAB_TEST_NOT_RUN";

export function noteNotRun(what: string, why: string): void {
  const list = process.env[NOT_RUN_VARIABLE];
  if (list) appendFileSync(list, `${what}: ${why.split("\n")[0]}\n`);
  log.warn(`Going without ${what}: ${why}`);
}

/** Nothing, and a note, when `prepare` fails for a reason that lies in the machine. */
export async function unlessUnavailable<T>(what: string, prepare: () => Promise<T>): Promise<T | undefined> {
  try {
    return await prepare();
  } catch (error) {
    if (!(error instanceof PatchlabError)) throw error;
    noteNotRun(what, error.message);
    return undefined;
  }
}
