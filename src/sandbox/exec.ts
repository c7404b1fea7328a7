// The user's own commands in a sandbox, beside a running agent too.

import { ExitCode, messageOf, PatchlabError } from "../support/errors.ts";
import { catchInterruption } from "../support/interruption.ts";
import type { Launch } from "../tools/tool.ts";
import { NO_LAUNCH } from "../tools/tool.ts";
import { loadTool } from "./app.ts";
import { reconnect } from "./network/connect.ts";
import { hasLostProxy } from "./provision/inject.ts";
import { readyContainer } from "./provision/rebuild.ts";
import { resumeServices } from "./provision/services.ts";
import { wakeContainer } from "./provision/wake.ts";
import { reachRepositories } from "./repositories.ts";
import { holdOffRollBack, recoverFromCheck } from "./session/checkpoint.ts";
import { reportOomKills } from "./session/oom.ts";
import { prepareTool } from "./session/prepare.ts";
import { ProcessGroup } from "./session/process-group.ts";
import { catchUp, cutOffSession } from "./session/recover.ts";
import type { LockedSandbox, Sandbox } from "./state/sandbox.ts";

/** Runs a command on our own stdin and stdout, and returns its exit code. */
export async function execInSandbox(sandbox: Sandbox, argv: readonly string[]): Promise<number> {
  using _kept = await holdOffRollBack(sandbox);
  using _use = await enterSandbox(sandbox);
  const processes = ProcessGroup.of(sandbox, crypto.randomUUID());
  using interruption = catchInterruption();
  const exitCode = await processes.supervise(processes.attach(argv), interruption.signal);
  await keepWork(sandbox, exitCode).catch((error) =>
    sandbox.events.warn(`The work is not collected yet: ${messageOf(error)}`),
  );
  return interruption.signal.aborted ? ExitCode.interrupted : exitCode;
}

/** The sandbox counts as in use until the result is disposed of. */
export async function enterSandbox(sandbox: Sandbox): Promise<Disposable> {
  using locked = await sandbox.lock();
  await repairContainer(locked);
  return locked.claimUse();
}

/** Brings back a lost container or proxy, and leaves alone what works. `isInSession`: between the steps of our own. */
export async function repairContainer(sandbox: LockedSandbox, { isInSession = false } = {}): Promise<void> {
  const state = await wakeContainer(sandbox);
  // A check must not judge older work. The run goes on in a new session.
  if (!state && isInSession && sandbox.engine.mayLoseContainers) throw new PatchlabError("The container was lost");
  const isAgentAtWork = isInSession || sandbox.isBusyElsewhere();
  // Now, since undoing the check later would undo the user's edits too.
  if (state && !isAgentAtWork && cutOffSession(sandbox)) await recoverFromCheck(sandbox);
  if (sandbox.record.needsRebuild && !isAgentAtWork) await catchUp(sandbox);
  else if (state && !(await hasLostProxy(sandbox, state))) return resumeServices(sandbox);

  await reachRepositories(sandbox);
  const { network, conversation, sessions, launch: latest } = sandbox.record;
  const launch: Launch = { ...NO_LAUNCH, ...(sessions.at(-1)?.status === "running" ? latest : {}) };
  const tool = await loadTool(sandbox.app, sandbox.record.tool);
  const prepared = await prepareTool(sandbox, tool, { launch, network, conversation });
  if (state && isAgentAtWork) {
    await resumeServices(sandbox);
    return reconnect(sandbox, prepared, state);
  }
  // Stopping an agent that was cut off may have started the container anew.
  await readyContainer(sandbox, prepared, state && (await sandbox.container.state()));
}

/** So that the work does not depend on the container until the next command. */
async function keepWork(sandbox: Sandbox, exitCode: number): Promise<void> {
  using locked = await sandbox.lock();
  if (exitCode !== ExitCode.done) await reportOomKills(locked);
  await catchUp(locked);
}
