// A second sandbox with the files and the conversation of the first. The two share nothing that either could remove.

import { constants, existsSync } from "node:fs";
import { cp } from "node:fs/promises";
import { basename, join } from "node:path";
import { messageOf } from "../../support/errors.ts";
import { NO_LAUNCH } from "../../tools/tool.ts";
import { branchName, copyKeepingRefs } from "../../workspace/branches.ts";
import { loadTool } from "../app.ts";
import { collectWork, requireNoLeak } from "../collect.ts";
import { removeSandbox } from "../destroy.ts";
import { rebuildContainer } from "../provision/rebuild.ts";
import { prepareTool } from "../session/prepare.ts";
import { claimName } from "../state/names.ts";
import type { SandboxRecord } from "../state/record.ts";
import { LockedSandbox, type Sandbox } from "../state/sandbox.ts";
import { SandboxStore } from "../state/store.ts";
import { betweenSessions } from "./between-sessions.ts";
import { forkNote } from "./notes.ts";

/** If it fails, nothing of the new sandbox remains. */
export async function forkSandbox(original: Sandbox, name: string | undefined, signal: AbortSignal): Promise<Sandbox> {
  const { app } = original;
  const { store, held } = await SandboxStore.create();
  using _held = held;
  let fork: LockedSandbox | undefined;
  try {
    if (name !== undefined) await claimName(store, name, original.record.repositories[0]?.gitFolder ?? "");
    const made = await betweenSessions(original, async (locked) => {
      requireNoLeak(locked);
      await copyFiles(locked, store);
      fork = LockedSandbox.unsaved(app, forkedRecord(locked.record, store.id, name), held);
      // The record comes before the refs, so that `destroy` finds them whenever we are killed.
      await fork.update({});
      for (const { repository } of locked.repositories) await copyKeepingRefs(repository.host, locked.id, store.id);
      return fork;
    });
    using _use = made.claimUse();
    await collectWork(made, { isAwake: false, commitsLeftovers: false });
    const { tool, network, conversation } = made.record;
    const prepared = await prepareTool(made, await loadTool(app, tool), { launch: NO_LAUNCH, network, conversation });
    await rebuildContainer(made, prepared, signal);
    signal.throwIfAborted();
    return made.unlocked;
  } catch (error) {
    if (fork) await removeSandbox(fork).catch((failure) => app.events.warn(messageOf(failure)));
    else await store.remove();
    throw error;
  }
}

async function copyFiles({ store, record, repositories }: Sandbox, target: SandboxStore): Promise<void> {
  const paths = [
    ...(["context", "copies", "tool-state.tar", "report.json"] as const).map((name) => store.path(name)),
    ...record.sessions.map(({ number }) => store.log(number)),
    ...repositories.flatMap(({ index }) => [store.objects(index), store.refusedPatch(index)]),
  ];
  const options = { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE };
  for (const path of paths.filter(existsSync)) await cp(path, join(target.folder, basename(path)), options);
}

/** Without what belongs to the original's container, pull request or bill. */
function forkedRecord(record: SandboxRecord, id: string, name: string | undefined): SandboxRecord {
  return {
    ...record,
    id,
    name,
    createdAt: new Date().toISOString(),
    memoryKills: 0,
    isContainerFilled: false,
    stoppedAfter: undefined,
    setupFailures: undefined,
    repositories: record.repositories.map((one) => ({ ...one, handovers: [] })),
    sessions: record.sessions.map((session) => ({ ...session, tokens: undefined, cost: undefined })),
    notes: [...record.notes, forkNote(branchName(id))],
  };
}
