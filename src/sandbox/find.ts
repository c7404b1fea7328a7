import { readdir } from "node:fs/promises";
import { messageOf, PatchlabError, UsageError } from "../support/errors.ts";
import { unlessMissing } from "../support/files.ts";
import { stateFolder } from "../support/paths.ts";
import { nameList } from "../support/text.ts";
import { gitFolderOf } from "../workspace/repository.ts";
import type { App } from "./app.ts";
import { hasMovedHere } from "./repositories.ts";
import type { SandboxRecord } from "./state/record.ts";
import { Sandbox } from "./state/sandbox.ts";
import { SandboxStore } from "./state/store.ts";

const SEE_LIST = "See them all with: patchlab list";

/** Oldest first. One that cannot be read gets a warning, and does not hide the others. */
export async function listSandboxes(app: App, prefix = ""): Promise<Sandbox[]> {
  const read = async (store: SandboxStore): Promise<SandboxRecord[]> => {
    try {
      const record = await store.read();
      return record?.id === store.id ? [record] : [];
    } catch (error) {
      const cure = `Its branch has the collected work. Remove the rest with: patchlab destroy ${store.id} --force`;
      app.events.warn(messageOf(error), ...((await store.isDamaged().catch(() => false)) ? [cure] : []));
      return [];
    }
  };
  const names = (await unlessMissing(readdir(stateFolder()))) ?? [];
  const records = await Promise.all(
    names.filter((name) => name.startsWith(prefix)).map((name) => read(new SandboxStore(name))),
  );
  return records
    .flat()
    .sort((a, b) => a.createdAt.localeCompare(b.createdAt))
    .map((record) => Sandbox.of(app, record));
}

/** By any unique prefix of its id, or else the only sandbox of the current repository. */
export async function findSandbox(app: App, name: string | undefined): Promise<Sandbox> {
  const prefix = name?.replace(/^patchlab[/-]/, "");
  // An unset variable in a script must not pick a sandbox.
  if (prefix === "") throw new UsageError("The sandbox id is empty", SEE_LIST);
  const matches = prefix ? await listSandboxes(app, prefix) : await ofCurrentRepository(app);
  const [only, ...others] = matches;
  if (only && others.length === 0) return only;
  if (only) {
    const problem = prefix ? `Several sandboxes start with ${prefix}` : "This repository has several sandboxes";
    throw new UsageError(`${problem}: ${nameList(matches.map(({ id }) => id))}`, `Name one. ${SEE_LIST}`);
  }
  if (prefix) throw new PatchlabError(`There is no sandbox ${prefix}`, { hints: [SEE_LIST] });
  throw new PatchlabError("This folder has no sandbox", { hints: ["Start one with: patchlab create", SEE_LIST] });
}

async function ofCurrentRepository(app: App): Promise<Sandbox[]> {
  const [sandboxes, gitFolder] = await Promise.all([listSandboxes(app), gitFolderOf(".")]);
  const belongsHere = async ({ id, record }: Sandbox): Promise<boolean> => {
    for (const one of record.repositories)
      if (one.gitFolder === gitFolder || (await hasMovedHere(id, one))) return true;
    return false;
  };
  const verdicts = await Promise.all(sandboxes.map(belongsHere));
  return sandboxes.filter((_, index) => verdicts[index]);
}
