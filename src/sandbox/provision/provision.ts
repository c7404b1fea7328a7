// The steps that make a container ready for `equipContainer`. No credential enters in them.
import { existsSync } from "node:fs";
import { log } from "../../cli/output/log.ts";
import { describeImage, ensureImage } from "../../engine/docker/build.ts";
import type { ContainerState } from "../../engine/docker/container.ts";
import { ownCertificates } from "../../support/certificates.ts";
import { PatchlabError } from "../../support/errors.ts";
import type { Tool } from "../../tools/tool.ts";
import { branchName } from "../../workspace/branches.ts";
import { type CachedCommit, sendCheckout } from "../../workspace/transfer.ts";
import { confineContainer } from "../network/status.ts";
import type { Sandbox, SandboxRepository } from "../state/sandbox.ts";
import { deliverCopies } from "./copies.ts";
import { runSetup } from "./setup.ts";

/** Gives each repository's copy its baseline. `held` is what the container's image already has of each. */
export async function checkOutBaselines(sandbox: Sandbox, held: readonly CachedCommit[] = []): Promise<void> {
  await Promise.all(
    sandbox.members.map((member, index) => checkOut(sandbox, member, member.record.baseline.innerCommit, held[index])),
  );
}

/** Ends the part of a container's life in which it may reach anything and holds nothing private. */
export async function closeContainer(sandbox: Sandbox): Promise<ContainerState> {
  await confineContainer(sandbox);
  const state = await sandbox.container.state();
  if (state) return state;
  throw new PatchlabError(`The container ${sandbox.container.name} vanished as it started`);
}

/** The running container, or nothing when it is gone or was never completed. */
export async function wakeContainer({ record, container }: Sandbox): Promise<ContainerState | undefined> {
  return record.isContainerFilled ? container.wake() : undefined;
}

/** Makes a new container from the store. Set-up runs on the baseline, before any of the agent's work returns. */
export async function rebuildContainer(sandbox: Sandbox, tool: Tool, signal?: AbortSignal): Promise<ContainerState> {
  const { record, container, store, members } = sandbox;
  const { plan, limits } = record;
  log.info("The container is gone; rebuilding it from the collected work");
  record.isContainerFilled = false;
  await sandbox.save();
  await container.remove();
  if (!(await describeImage(container.engine, record.image))) {
    const order = {
      base: record.baseImage,
      systemPackages: plan.systemPackages,
      certificates: ownCertificates(process.env),
      recipe: tool.image,
    };
    record.image = await ensureImage(container.engine, order, { signal });
  }
  await container.create(record.image, { limits, environment: plan.environment });
  await checkOutBaselines(sandbox);
  await runSetup(container, plan, record.repositories, signal);
  const state = await closeContainer(sandbox);
  await deliverCopies(sandbox);

  const toolState = store.path("tool-state.tar");
  await Promise.all([
    existsSync(toolState) &&
      container.text(["tar", "-xf", "-", "-C", tool.stateRoot ?? record.home], { input: Bun.file(toolState) }),
    ...members.map((member) => checkOut(sandbox, member, member.record.work.innerTip, member.record.baseline)),
  ]);
  record.isContainerFilled = true;
  await sandbox.save();
  return state;
}

function checkOut(
  { id }: Sandbox,
  { repository, copy, record }: SandboxRepository,
  tip: string,
  held?: CachedCommit,
): Promise<void> {
  return sendCheckout(repository, copy, {
    baseline: record.baseline,
    tip,
    held,
    branch: branchName(id),
    folders: record.scope.sources,
  });
}
