// The host's side of the helper in `inner/`, which handles OpenCode's files so that we never open the container's.
import * as v from "valibot";
import { bundle } from "../../../support/embed.macro.ts" with { type: "macro" };
import { parseJson } from "../../../support/json.ts";
import type { Runner } from "../../../support/runner.ts";
import { shellScript } from "../../../support/runner.ts";
import { lastLines } from "../../../support/text.ts";
import { type Accounts, Entries } from "../credentials/logins.ts";
import { EXECUTABLE } from "../paths.ts";
import type * as protocol from "./inner/protocol.ts";

const COMMAND = shellScript(
  'cd && BUN_BE_BUN=1 exec "$1" --no-env-file --config=/dev/null -e "$2"',
  EXECUTABLE,
  bundle("src/adapters/opencode/helper/inner/main.ts", "script"),
);

const ActivateReply = v.object({ missingCommands: v.array(v.string()), connectionFailure: v.optional(v.string()) });

/** Returns the reply, as JSON that is still to be checked. */
export async function askHelper(
  container: Runner,
  request: protocol.Request,
  readOutput: (output: ReadableStream<Uint8Array>) => Promise<unknown> = (output) => output.cancel(),
): Promise<string> {
  return lastLines(await container.pipe(COMMAND, { input: JSON.stringify(request) }, readOutput), 1);
}

export async function activateInside(
  sandbox: Runner,
  request: protocol.ActivateRequest,
): Promise<protocol.ActivateReply> {
  return parseJson(ActivateReply, await askHelper(sandbox, request), "The container's reply");
}

export async function readLoginsInside(container: Runner, request: protocol.ReadLoginsRequest): Promise<Accounts> {
  return parseJson(Entries, await askHelper(container, request), "The container's list of logins");
}

export async function selectModelInside(sandbox: Runner, request: protocol.SelectModelRequest): Promise<void> {
  await sandbox.text(COMMAND, { input: JSON.stringify(request) });
}
