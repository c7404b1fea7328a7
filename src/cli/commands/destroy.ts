import type { App } from "../../sandbox/app.ts";
import { findDamaged, removeDamaged } from "../../sandbox/damaged.ts";
import { destroySandbox } from "../../sandbox/destroy.ts";
import { findSandbox } from "../../sandbox/find.ts";
import { PatchlabError } from "../../support/errors.ts";
import { appCommand } from "../command.ts";
import { SANDBOX_ID } from "../flags/values.ts";
import { log } from "../output/log.ts";

export default appCommand({
  description: "Remove a sandbox: its container, proxy, branch and state folder",
  examples: ["patchlab destroy", "patchlab destroy 3f2a --force"],
  args: { id: SANDBOX_ID, force: { type: "boolean", alias: "f", description: "Drop unapplied work without asking" } },
  async run({ id, force }, app) {
    const damaged = id ? (await findDamaged(id)).find((store) => store.id === id) : undefined;
    if (damaged) {
      if (!force) await confirmLoss(damaged.id, ["whatever its container holds: its record is damaged"], app);
      await removeDamaged(app, damaged);
      return log.info(`Destroyed sandbox ${damaged.id}`);
    }
    using sandbox = await (await findSandbox(app, id)).lock();
    await destroySandbox(sandbox, { force, confirmLoss: (losses) => confirmLoss(sandbox.id, losses, app) });
    log.info(`Destroyed sandbox ${sandbox.id}`);
  },
});

async function confirmLoss(id: string, losses: readonly string[], { confirm }: App): Promise<void> {
  const problem = [`Sandbox ${id} has work that is not applied:`, ...losses.map((loss) => `  - ${loss}`)].join("\n");
  if (!confirm) {
    throw new PatchlabError(problem, { hints: ["Save what you want to keep, and drop the rest with --force"] });
  }
  log.warn(problem);
  if (!(await confirm("Destroy it, and lose that work?"))) throw new PatchlabError(`Sandbox ${id} was kept`);
}
