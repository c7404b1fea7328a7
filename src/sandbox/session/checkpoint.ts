// What a check does to the repositories is not the agent's work, so it runs between a save and a restore.
import { checkpoint } from "../../workspace/transfer.ts";
import type { Sandbox } from "../state/sandbox.ts";
import { AGENT_MARK, ProcessGroup } from "./process-group.ts";

/** Marks match by their start, so whatever stops the agent stops the check too. */
const CHECK_MARK = `${AGENT_MARK}-check`;

export async function withCheckpoint<T>(sandbox: Sandbox, check: (processes: ProcessGroup) => Promise<T>): Promise<T> {
  await Promise.all(sandbox.repositories.map(({ inside }) => checkpoint(inside, "save")));
  try {
    return await check(ProcessGroup.of(sandbox, CHECK_MARK));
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
  await ProcessGroup.of(sandbox, CHECK_MARK).stop();
  await Promise.all(sandbox.repositories.map(({ inside }) => checkpoint(inside, action)));
}
