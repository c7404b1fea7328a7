// What a container gets beyond its baselines: the user's copies, the collected work and the tool's conversations.

import { existsSync } from "node:fs";
import type { Tool } from "../../tools/tool.ts";
import { sendCheckout } from "../../workspace/transfer.ts";
import type { LockedSandbox, Sandbox } from "../state/sandbox.ts";
import { workCheckouts } from "./checkout.ts";
import { deliverCopies } from "./copies.ts";

export function hasFilesToRestore(sandbox: Sandbox): boolean {
  const { store } = sandbox;
  return (
    existsSync(store.path("copies")) || existsSync(store.path("tool-state.tar")) || workCheckouts(sandbox).length > 0
  );
}

export async function restoreFiles(sandbox: LockedSandbox, tool: Tool): Promise<void> {
  const { container, store, record } = sandbox;
  await deliverCopies(sandbox);
  const toolState = store.path("tool-state.tar");
  const unpack = ["tar", "-xf", "-", "-C", tool.stateRoot ?? record.home];
  await Promise.all([
    existsSync(toolState) && container.text(unpack, { input: Bun.file(toolState) }),
    ...workCheckouts(sandbox).map(sendCheckout),
  ]);
  for (const { index, record } of sandbox.repositories)
    if (record.staleCheckout) await sandbox.updateRepository(index, { staleCheckout: undefined });
}
