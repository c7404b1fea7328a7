import { existsSync } from "node:fs";
import { messageOf } from "../../support/errors.ts";
import type { Tool } from "../../tools/tool.ts";
import { loadTool } from "../app.ts";
import type { LockedSandbox } from "../state/sandbox.ts";

/** Goes with each collection, since a login that was renewed inside may have voided the host's. */
export async function returnLogins(
  { app, container, events, record, store }: LockedSandbox,
  loaded?: Tool,
): Promise<void> {
  const staging = store.staging(record.tool.name);
  if (!existsSync(staging)) return;
  try {
    const tool = loaded ?? (await loadTool(app, record.tool));
    await tool.returnLogins?.(container, staging);
  } catch (error) {
    events.warn(`A login that the sandbox may have renewed was not brought back: ${messageOf(error)}`);
  }
}
