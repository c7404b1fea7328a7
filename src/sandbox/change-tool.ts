// One sandbox, several tools: the work stays, and the container is made again on the other tool's image.

import { rm } from "node:fs/promises";
import { PatchlabError, UsageError } from "../support/errors.ts";
import { nameList } from "../support/text.ts";
import type { ToolChoice } from "../tools/registry.ts";
import type { App } from "./app.ts";
import { loadTool } from "./app.ts";
import { rebuildContainer } from "./provision/rebuild.ts";
import type { PreparedSession } from "./session/prepare.ts";
import { imageRequest } from "./spec/spec.ts";
import { workOnlyInside } from "./state/record.ts";
import type { LockedSandbox, Sandbox } from "./state/sandbox.ts";

/** A built-in or one of the user's manifests that can take over the container's home folder and base. */
export async function chooseOtherTool(app: App, name: string, current: ToolChoice, home: string): Promise<ToolChoice> {
  if (name === current.name) return current;
  const entry = (await app.tools.list([], app.events)).find((one) => one.name === name);
  const request = { name, packs: [], manifest: entry?.manifest, hostVariables: current.hostVariables };
  const tool = await loadTool(app, request);
  if (tool.needsOwnBaseImage || tool.image.home !== home) {
    throw new UsageError(
      `${name} cannot share a sandbox with ${current.name}: one of them has a base image or a user of its own`,
      "Give each a sandbox of its own with: patchlab compare",
    );
  }
  return { ...request, version: tool.version };
}

/** Before the user's own change of tool. An escalation goes on without what its last candidate left lying about. */
export function requireNothingOnlyInside({ label, record }: Sandbox, { name }: ToolChoice): void {
  const lost = workOnlyInside(record);
  if (lost.length === 0) return;
  throw new PatchlabError(`${name} needs a new container, which would lack: ${nameList(lost)}`, {
    hints: [`Bring that into the work, or remove it, with: patchlab shell ${label}`],
  });
}

/** Collect first. The conversation stays behind, as no tool can read another's. */
export async function changeTool(
  sandbox: LockedSandbox,
  choice: ToolChoice,
  prepared: PreparedSession,
  signal: AbortSignal,
): Promise<void> {
  const { engine, record, store, events } = sandbox;
  const image = await engine.images.ensure(imageRequest(record, prepared.tool), { events, signal });
  const lost = workOnlyInside(record);
  if (lost.length > 0) events.warn(`${choice.name} gets a new container, without: ${nameList(lost)}`);
  await sandbox.update({ tool: choice, image, conversation: undefined, launch: undefined, isContainerFilled: false });
  await rm(store.path("tool-state.tar"), { force: true });
  await rebuildContainer(sandbox, prepared, signal);
}
