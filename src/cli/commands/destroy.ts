import type { App } from "../../sandbox/app.ts";
import { findDamaged, removeDamaged } from "../../sandbox/damaged.ts";
import { destroyIfApplied, destroySandbox } from "../../sandbox/destroy.ts";
import { findSandbox, inCurrentRepository, listSandboxes } from "../../sandbox/find.ts";
import type { Sandbox } from "../../sandbox/state/sandbox.ts";
import { CancelledError, messageOf, PatchlabError, UsageError } from "../../support/errors.ts";
import { nameList } from "../../support/text.ts";
import { appCommand } from "../command.ts";
import { SANDBOX_IDS } from "../flags/values.ts";
import { terminalEvents } from "../output/events.ts";
import { log } from "../output/log.ts";

export default appCommand({
  description: "Remove sandboxes: their containers, proxies, branches and state folders",
  examples: ["patchlab destroy", "patchlab destroy 3f2a fix-login --force", "patchlab destroy --applied"],
  args: {
    id: SANDBOX_IDS,
    applied: { type: "boolean", description: "Every sandbox of this repository whose work is all applied" },
    force: { type: "boolean", alias: "f", description: "Drop unapplied work without asking" },
  },
  async run({ id: names, applied, force }, app) {
    if (applied && (force || names.length > 0))
      throw new UsageError("--applied chooses the sandboxes and loses no work, so it takes no names and no --force");
    if (applied) return destroyApplied(app);
    if (names.length <= 1) return destroyNamed(app, names[0], force);
    await destroyEach(new Map(names.map((name) => [name, () => destroyNamed(app, name, force)])));
  },
});

/** One failure does not stop the others. */
async function destroyEach(steps: ReadonlyMap<string, () => Promise<void>>): Promise<void> {
  const failed: string[] = [];
  for (const [name, destroy] of steps) {
    await destroy().catch((error) => {
      if (error instanceof CancelledError) throw error;
      terminalEvents.error(messageOf(error), ...(error instanceof PatchlabError ? error.hints : []));
      failed.push(name);
    });
  }
  if (failed.length > 0) throw new PatchlabError(`Not destroyed: ${nameList(failed)}`);
}

async function destroyNamed(app: App, name: string | undefined, force: boolean): Promise<void> {
  const damaged = name ? (await findDamaged(name)).find((store) => store.id === name) : undefined;
  if (damaged) {
    if (!force) await confirmLoss(damaged.id, ["whatever its container holds: its record is damaged"], app);
    await removeDamaged(app, damaged);
    return log.info(`Destroyed sandbox ${damaged.id}`);
  }
  using sandbox = await (await findSandbox(app, name)).lock();
  await destroySandbox(sandbox, { force, confirmLoss: (losses) => confirmLoss(sandbox.label, losses, app) });
  log.info(`Destroyed sandbox ${sandbox.label}`);
}

async function destroyApplied(app: App): Promise<void> {
  const sandboxes = await inCurrentRepository(await listSandboxes(app));
  if (sandboxes.length === 0) log.info("This folder has no sandbox");
  const destroy = async (sandbox: Sandbox): Promise<void> => {
    const keptBecause = await destroyIfApplied(sandbox);
    log.info(keptBecause ? `Kept sandbox ${sandbox.label}: ${keptBecause}` : `Destroyed sandbox ${sandbox.label}`);
  };
  await destroyEach(new Map(sandboxes.map((sandbox) => [sandbox.label, () => destroy(sandbox)])));
}

async function confirmLoss(label: string, losses: readonly string[], { confirm }: App): Promise<void> {
  const problem = [`Sandbox ${label} has work that is not applied:`, ...losses.map((loss) => `  - ${loss}`)].join("\n");
  if (!confirm) {
    throw new PatchlabError(problem, { hints: ["Save what you want to keep, and drop the rest with --force"] });
  }
  log.warn(problem);
  if (!(await confirm("Destroy it, and lose that work?"))) throw new PatchlabError(`Sandbox ${label} was kept`);
}
