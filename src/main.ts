import { basename } from "node:path";
import { version } from "../package.json";
import { ExitCode, hasErrorCode, messageOf, PatchlabError } from "./support/errors.ts";

async function main(argv: readonly string[]): Promise<number> {
  if (argv[0] === "--version") {
    console.log(version);
    return ExitCode.done;
  }
  const [{ dispatch }, root] = await Promise.all([import("./cli/dispatch.ts"), import("./cli/root.ts")]);
  const isContextAlias = basename(process.argv0) === "lc-opencode-context";
  return dispatch(["patchlab"], root.default, isContextAlias ? ["context", ...argv] : argv);
}

async function report(error: unknown): Promise<number> {
  const { log } = await import("./cli/output/log.ts");
  log.error(messageOf(error));
  if (error instanceof Error) log.debug(error.stack);
  if (!(error instanceof PatchlabError)) return ExitCode.failed;
  for (const hint of error.hints) log.info(`  ${hint}`);
  return error.exitCode;
}

// A reader that stops early, as `head` does, must not end us before the work is collected.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (!hasErrorCode(error, "EPIPE", "EIO")) throw error;
  });
}

process.exitCode = await main(process.argv.slice(2)).catch(report);
