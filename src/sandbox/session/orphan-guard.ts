// A worker that is killed cannot stop its agent, which would go on working and spending with nobody to watch it.
import { ownCommand, spawn } from "../../support/process.ts";
import { shellScript } from "../../support/runner.ts";
import type { Sandbox } from "../state/sandbox.ts";
import { returnLogins } from "./lent-logins.ts";
import { AGENT_MARK, ProcessGroup } from "./process-group.ts";
import { cutOffSession } from "./recover.ts";

/** The kernel closes the pipe when we die. */
const ON_OUR_DEATH = 'read -r _ || exec "$@"';

/** Until this is disposed of, our death starts `stopOrphanedAgent`. The guard is only a sleeping shell. */
export function guardAgainstOurDeath({ id }: Sandbox): Disposable {
  const argv = shellScript(ON_OUR_DEATH, ...ownCommand("stop-orphan", id));
  const guard = spawn(argv, { cwd: "/", detached: true, stdin: "pipe", stdout: "ignore", stderr: "ignore" });
  guard.unref();
  return { [Symbol.dispose]: () => guard.kill() };
}

/** It leaves collecting to the next command, which can tell the user what it finds. */
export async function stopOrphanedAgent(sandbox: Sandbox): Promise<void> {
  using locked = await sandbox.lock();
  if (!cutOffSession(locked) || !(await locked.container.state())?.isRunning) return;
  await ProcessGroup.of(locked, AGENT_MARK).stop();
  // This cannot wait, since another sandbox may borrow them from now on.
  await returnLogins(locked);
}
