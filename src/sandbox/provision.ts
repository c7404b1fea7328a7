// The steps that make a container ready for `equipContainer`. Nothing secret enters in them.
import { existsSync } from "node:fs";
import type { ContainerState } from "../engine/container.ts";
import { ensureImage } from "../engine/images.ts";
import { PatchlabError } from "../support/errors.ts";
import { withProgress } from "../support/log.ts";
import { stateFolder } from "../support/paths.ts";
import type { Tool } from "../tools/tool.ts";
import { branchName } from "../workspace/branches.ts";
import { sendCheckout } from "../workspace/transfer.ts";
import { confineContainer } from "./network-hooks.ts";
import type { Sandbox } from "./sandbox.ts";

export const STATE_LABEL = "patchlab.state";

/** Starts the container from its image, and gives it the files and conversations that the archive has. */
export async function fillContainer(sandbox: Sandbox): Promise<ContainerState> {
  const { container, archive, record, id } = sandbox;
  await container.create(record.image, { [STATE_LABEL]: stateFolder(), "patchlab.sandbox": id });
  await confineContainer(sandbox);
  const toolState = archive.path("tool-state.tar");
  const [state] = await Promise.all([
    container.state(),
    existsSync(toolState) && container.text(["tar", "-xf", "-"], { input: Bun.file(toolState) }),
    ...sandbox.members.map(({ repository, copy, record: { baseline, work, scope } }) =>
      sendCheckout(repository, copy, { baseline, tip: work.innerTip, branch: branchName(id), folders: scope.sources }),
    ),
  ]);
  if (!state) throw new PatchlabError(`The container ${container.name} vanished as it started`);
  record.isContainerFilled = true;
  await sandbox.save();
  return state;
}

/** The running container, or nothing when it is gone or was never completed. */
export async function wakeContainer({ record, container }: Sandbox): Promise<ContainerState | undefined> {
  return record.isContainerFilled ? container.wake() : undefined;
}

export async function rebuildContainer(sandbox: Sandbox, tool: Tool, signal?: AbortSignal): Promise<ContainerState> {
  const { record, container } = sandbox;
  record.isContainerFilled = false;
  await sandbox.save();
  await container.remove();
  if (!(await container.engine.inspect("image", record.image))) {
    record.image = await ensureImage(container.engine, record.baseImage, tool.image, signal);
  }
  return withProgress("The container is gone; rebuilding it from the collected work", () => fillContainer(sandbox));
}
