// Brings OpenCode's conversations out of the container.
import { rename } from "node:fs/promises";
import * as v from "valibot";
import { spellModel } from "../../opencode/model-choice.ts";
import { parseJson } from "../../support/json.ts";
import type { Runner } from "../../support/runner.ts";
import { saveStream } from "../../support/streams.ts";
import type { Conversation, SaveRequest } from "../../tools/tool.ts";
import { askHelper } from "./helper/host.ts";

const SessionModel = v.object({ providerID: v.string(), id: v.string(), variant: v.optional(v.string()) });
const SessionRow = v.nullable(
  v.object({
    id: v.pipe(v.string(), v.regex(/^ses\w+$/)),
    agent: v.nullish(v.string()),
    model: v.nullish(v.pipe(v.string(), v.parseJson(), SessionModel)),
  }),
);

/** Returns the latest conversation. */
export async function saveState(
  container: Runner,
  { tarPath, since, fingerprints }: SaveRequest,
): Promise<Conversation | undefined> {
  const request = { task: "save", sinceMs: since.getTime(), fingerprints } as const;
  const reply = await askHelper(container, request, (tar) => saveStream(`${tarPath}.new`, tar, "The conversation"));
  await rename(`${tarPath}.new`, tarPath);

  const row = parseJson(SessionRow, reply, "The container's reply");
  if (!row) return undefined;
  return { id: row.id, agent: row.agent ?? undefined, model: row.model ? spellStored(row.model) : undefined };
}

function spellStored({ providerID, id, variant }: v.InferOutput<typeof SessionModel>): string {
  return spellModel({ provider: providerID, id, variant: variant === "default" ? undefined : variant });
}
