// A sandbox whose record cannot be read. Nothing says where its repository is, so its branch stays.

import type { Engine } from "../engine/engine.ts";
import { stopProxy } from "../proxy/control.ts";
import { branchName } from "../workspace/branches.ts";
import type { App } from "./app.ts";
import { chooseEngine } from "./engine.ts";
import { containerName } from "./state/sandbox.ts";
import { SandboxStore } from "./state/store.ts";

/** Those whose id starts with `prefix`. */
export async function findDamaged(prefix = ""): Promise<SandboxStore[]> {
  const stores = (await SandboxStore.list()).filter(({ id }) => id.startsWith(prefix));
  const verdicts = await Promise.all(stores.map((store) => store.isDamaged()));
  return stores.filter((_, index) => verdicts[index]);
}

/** Its container is looked for on `engine`, or else on the user's usual one. */
export async function removeDamaged(app: App, store: SandboxStore, engine?: Engine): Promise<void> {
  using _held = await store.lock(app.events);
  const container = (engine ?? (await chooseEngine(app))).container(containerName(store.id));
  await Promise.all([container.remove(), stopProxy(store.folder)]);
  await store.remove();
  app.events.info(`The branch ${branchName(store.id)} stays, with the work that was collected`);
}
