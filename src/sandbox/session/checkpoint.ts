// What a check does to the repositories is not the agent's work, so it runs between a save and a restore.
import { join } from "node:path";
import { sharedLock, tryLock } from "../../support/lock.ts";
import { checkpoint } from "../../workspace/transfer.ts";
import type { Sandbox } from "../state/sandbox.ts";
import { AGENT_MARK, ProcessGroup } from "./process-group.ts";

/** Marks match by their start, so whatever stops the agent stops the check too. */
const CHECK_MARK = `${AGENT_MARK}-check`;

export async function withCheckpoint<T>(sandbox: Sandbox, check: (processes: ProcessGroup) => Promise<T>): Promise<T> {
  const processes = ProcessGroup.of(sandbox, CHECK_MARK);
  using alone = tryLock(lockPath(sandbox));
  if (!alone) {
    sandbox.events.warn("A command of yours is running in the sandbox, so what the check writes will not be undone");
    return await check(processes).finally(() => processes.stop());
  }
  await Promise.all(sandbox.repositories.map(({ inside }) => checkpoint(inside, "save")));
  try {
    return await check(processes);
  } finally {
    await rollBack(sandbox, "restore");
  }
}

/** For a command of the user's own. Waits for a check that is running, and while it is held no check is undone. */
export function holdOffRollBack(sandbox: Sandbox): Promise<Disposable> {
  return sharedLock(lockPath(sandbox), () => sandbox.events.info(`Waiting for the check in ${sandbox.id} to end`));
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

function lockPath({ store }: Sandbox): string {
  return join(store.folder, "check.lock");
}
