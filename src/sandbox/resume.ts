import { readConfiguration } from "../config/configuration.ts";
import { loadTool } from "./app.ts";
import { changeTool, requireNothingOnlyInside } from "./change-tool.ts";
import { decideNetwork } from "./network/policy.ts";
import { readContextFiles } from "./provision/context.ts";
import { readyContainer } from "./provision/rebuild.ts";
import { wakeContainer } from "./provision/wake.ts";
import { warnOfHostChanges } from "./rounds/host-changes.ts";
import { noteForAgent } from "./session/notes.ts";
import { prepareSession } from "./session/prepare.ts";
import { catchUp } from "./session/recover.ts";
import type { ReadySandbox, SessionRequest } from "./session/request.ts";
import type { Sandbox } from "./state/sandbox.ts";

/** Readies a sandbox for another session, with the host's current configuration and credentials. */
export async function resumeSandbox(
  sandbox: Sandbox,
  request: SessionRequest,
  signal: AbortSignal,
): Promise<ReadySandbox> {
  const { app, store } = sandbox;
  const context = await readContextFiles(request.context);
  using locked = await sandbox.lock();
  using stack = new DisposableStack();
  const isOurs = locked.isClaimed;
  stack.use(locked.claimSession());
  const otherTool = request.tool?.name === locked.record.tool.name ? undefined : request.tool;
  const [tool] = await Promise.all([loadTool(app, otherTool ?? locked.record.tool), catchUp(locked)]);
  if (otherTool && !isOurs) requireNothingOnlyInside(locked, otherTool);

  const user = await readConfiguration(app.tools);
  const sources = { options: request.network, user, repositories: [], earlier: locked.record.network };
  const network = decideNetwork(sources, app.events);
  const conversation = request.startsAfresh || otherTool ? undefined : locked.record.conversation;
  const [prepared] = await Promise.all([
    prepareSession(locked, tool, { launch: request.launch, network, conversation }),
    ...locked.repositories.map((repository) => warnOfHostChanges(locked, repository)),
  ]);

  // A start that fails leaves the note behind, and the next try brings it again.
  if (request.note && !locked.record.notes.includes(request.note)) await noteForAgent(locked, request.note);
  await context.writeTo(store.path("context"));
  if (otherTool) await changeTool(locked, otherTool, prepared, signal);
  else await readyContainer(locked, prepared, await wakeContainer(locked), signal);
  signal.throwIfAborted();
  if (request.startsAfresh) await locked.update({ conversation });
  const claim = stack.move();
  return { sandbox, tool, session: prepared.session, [Symbol.dispose]: () => claim.dispose() };
}
