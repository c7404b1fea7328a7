import { log } from "../../src/cli/output/log.ts";
import { PatchlabError } from "../../src/support/errors.ts";

/** The exit code of a script. A failure that its user can act on is printed without a stack trace. */
export async function reportingErrors(script: () => Promise<number>): Promise<number> {
  try {
    return await script();
  } catch (error) {
    if (!(error instanceof PatchlabError)) throw error;
    log.error([error.message, ...error.hints].join("\n"));
    return error.exitCode;
  }
}
