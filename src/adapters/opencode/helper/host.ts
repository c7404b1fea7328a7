// The host's side of the helper in `inner/`, which handles OpenCode's files so that we never open the container's.
import { rename } from "node:fs/promises";
import * as v from "valibot";
import { bundle } from "../../../support/embed.macro.ts" with { type: "macro" };
import { parseJson } from "../../../support/json.ts";
import type { Runner } from "../../../support/runner.ts";
import { shellScript } from "../../../support/runner.ts";
import { lastLines } from "../../../support/text.ts";
import type { Conversation, SaveRequest } from "../../../tools/tool.ts";
import { type Accounts, Entries } from "../credentials/logins.ts";
import { EXECUTABLE } from "../install.ts";
import type * as protocol from "./inner/protocol.ts";

const COMMAND = shellScript(
  'cd && BUN_BE_BUN=1 exec "$1" --no-env-file --config=/dev/null -e "$2"',
  EXECUTABLE,
  bundle("src/adapters/opencode/helper/inner/main.ts", "script"),
);

const ActivateReply = v.object({ missingCommands: v.array(v.string()), connectionFailure: v.optional(v.string()) });

const SessionModel = v.object({ providerID: v.string(), id: v.string(), variant: v.optional(v.string()) });
const SessionRow = v.nullable(
  v.object({
    id: v.pipe(v.string(), v.regex(/^ses\w+$/)),
    agent: v.nullish(v.string()),
    model: v.nullish(v.pipe(v.string(), v.parseJson(), SessionModel)),
  }),
);

export async function activateInside(
  sandbox: Runner,
  request: protocol.ActivateRequest,
): Promise<protocol.ActivateReply> {
  const messages = await sandbox.pipe(COMMAND, { input: JSON.stringify(request) }, (output) => output.cancel());
  return parseJson(ActivateReply, lastLines(messages, 1), "The container's reply");
}

export async function readLoginsInside(container: Runner, request: protocol.ReadLoginsRequest): Promise<Accounts> {
  const messages = await container.pipe(COMMAND, { input: JSON.stringify(request) }, (output) => output.cancel());
  return parseJson(Entries, lastLines(messages, 1), "The container's list of logins");
}

export async function selectModelInside(sandbox: Runner, request: protocol.SelectModelRequest): Promise<void> {
  await sandbox.text(COMMAND, { input: JSON.stringify(request) });
}

export async function saveState(container: Runner, request: SaveRequest): Promise<Conversation | undefined> {
  const { tarPath, since, fingerprints } = request;
  const input = JSON.stringify({ task: "save", sinceMs: since.getTime(), fingerprints } satisfies protocol.SaveRequest);
  const messages = await container.pipe(COMMAND, { input }, (tar) => Bun.write(`${tarPath}.new`, new Response(tar)));
  await rename(`${tarPath}.new`, tarPath);

  const row = parseJson(SessionRow, lastLines(messages, 1), "The container's reply");
  if (!row) return undefined;
  const variant = row.model?.variant && row.model.variant !== "default" ? `#${row.model.variant}` : "";
  return {
    id: row.id,
    agent: row.agent ?? undefined,
    model: row.model ? `${row.model.providerID}/${row.model.id}${variant}` : undefined,
  };
}
