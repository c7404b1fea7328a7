import { basename } from "node:path";
import type { App } from "../sandbox/app.ts";
import { describeFullDisks } from "../support/disk.ts";
import { ExitCode, hasErrorCode, messageOf, PatchlabError } from "../support/errors.ts";
import { stateFolder } from "../support/paths.ts";
import { dispatch } from "./dispatch.ts";
import { terminalConfirm } from "./output/confirm.ts";
import { terminalEvents } from "./output/events.ts";
import { log } from "./output/log.ts";
import root from "./root.ts";

/** Runs one command line, prints any error, and returns the exit code. `loadParts` is called if the command needs them. */
export async function runCli(
  argv: readonly string[],
  loadParts: () => Promise<Pick<App, "engines" | "tools">>,
): Promise<number> {
  ignoreLostReaders();
  const isContextAlias = basename(process.argv0) === "lc-opencode-context";
  const loadApp = async (): Promise<App> => ({
    ...(await loadParts()),
    events: terminalEvents,
    confirm: terminalConfirm(),
  });
  try {
    return await dispatch(["patchlab"], root, isContextAlias ? ["context", ...argv] : argv, loadApp);
  } catch (error) {
    const hints = [...describeFullDisks([".", stateFolder()]), ...(error instanceof PatchlabError ? error.hints : [])];
    terminalEvents.error(messageOf(error), ...new Set(hints));
    if (error instanceof Error) log.debug(error.stack);
    return error instanceof PatchlabError ? error.exitCode : ExitCode.failed;
  }
}

/** A reader that stops early, as `head` does, must not end us before the work is collected. */
function ignoreLostReaders(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error) => {
      if (!hasErrorCode(error, "EPIPE", "EIO")) throw error;
    });
  }
}
