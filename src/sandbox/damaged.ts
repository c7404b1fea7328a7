// A sandbox whose record cannot be read. Nothing says where its repository is, so its branch stays.

import { currentEngine } from "../engine/engine.ts";
import { stopProxy } from "../proxy/control.ts";
import { branchName } from "../workspace/branches.ts";
import type { App } from "./app.ts";
import { containerName } from "./state/sandbox.ts";
import { SandboxStore } from "./state/store.ts";

/** Those whose id starts with `prefix`. */
export async function findDamaged(prefix = ""): Promise<SandboxStore[]> {
  const stores = (await SandboxStore.list()).filter(({ id }) => id.startsWith(prefix));
  const verdicts = await Promise.all(stores.map((store) => store.isDamaged()));
  return stores.filter((_, index) => verdicts[index]);
}

/** Its container is looked for on the current engine. */
export async function removeDamaged(app: App, store: SandboxStore): Promise<void> {
  using _held = await store.lock(app.events);
  const engine = await currentEngine(app.engines);
  await Promise.all([engine.container(containerName(store.id)).remove(), stopProxy(store.folder)]);
  await store.remove();
  app.events.info(`The branch ${branchName(store.id)} stays, with the work that was collected`);
}
