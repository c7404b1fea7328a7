// What a check does to the repositories is not the agent's work, so it runs between a save and a restore.
import { shellScript } from "../../support/runner.ts";
import checkpointScript from "../../workspace/scripts/checkpoint.sh" with { type: "text" };
import type { Sandbox } from "../state/sandbox.ts";
import { AGENT_MARK, ProcessGroup } from "./process-group.ts";

/** Marks match by their start, so whatever stops the agent stops the check too. */
const CHECK_MARK = `${AGENT_MARK}-check`;

export async function withCheckpoint<T>(sandbox: Sandbox, check: (workplace: ProcessGroup) => Promise<T>): Promise<T> {
  await runScript(sandbox, "save");
  try {
    return await check(workplaceOf(sandbox));
  } finally {
    await rollBack(sandbox, "restore");
  }
}

/** Undoes a check whose patchlab was killed, if there was one. */
export function recoverFromCheck(sandbox: Sandbox): Promise<void> {
  return rollBack(sandbox, "recover");
}

async function rollBack(sandbox: Sandbox, action: "restore" | "recover"): Promise<void> {
  // A server that the check left running could go on writing.
  await workplaceOf(sandbox).stop();
  await runScript(sandbox, action);
}

function workplaceOf({ container, workingFolder }: Sandbox): ProcessGroup {
  return new ProcessGroup(container, workingFolder, CHECK_MARK);
}

async function runScript({ container, members }: Sandbox, action: "save" | "restore" | "recover"): Promise<void> {
  await Promise.all(members.map(({ copy }) => container.text(shellScript(checkpointScript, action, copy.path))));
}
