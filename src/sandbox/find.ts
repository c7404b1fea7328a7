import { readdir } from "node:fs/promises";
import { messageOf, PatchlabError, UsageError } from "../support/errors.ts";
import { type Events, NO_EVENTS } from "../support/events.ts";
import { unlessMissing } from "../support/files.ts";
import { stateFolder } from "../support/paths.ts";
import { nameList } from "../support/text.ts";
import { gitFolderOf } from "../workspace/repository.ts";
import type { App } from "./app.ts";
import { hasMovedHere } from "./repositories.ts";
import { isValidName } from "./state/names.ts";
import type { SandboxRecord } from "./state/record.ts";
import { Sandbox } from "./state/sandbox.ts";
import { SandboxStore } from "./state/store.ts";

const SEE_LIST = "See them all with: patchlab list";

/** Oldest first. One that cannot be read gets a warning, and does not hide the others. */
export async function listSandboxes(app: App, prefix = "", events: Events = app.events): Promise<Sandbox[]> {
  const read = async (store: SandboxStore): Promise<SandboxRecord[]> => {
    try {
      const record = await store.read();
      return record?.id === store.id ? [record] : [];
    } catch (error) {
      const cure = `Its branch has the collected work. Remove the rest with: patchlab destroy ${store.id} --force`;
      events.warn(messageOf(error), ...((await store.isDamaged().catch(() => false)) ? [cure] : []));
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

/** By its name or any unique prefix of its id, or else the only sandbox of the current repository. */
export async function findSandbox(app: App, given: string | undefined): Promise<Sandbox> {
  const prefix = given?.replace(/^patchlab[/-]/, "");
  // An unset variable in a script must not pick a sandbox.
  if (prefix === "") throw new UsageError("The sandbox id is empty", SEE_LIST);
  const named = given && isValidName(given.normalize()) ? await findByName(app, given) : undefined;
  if (named) return named;
  const matches = prefix ? await listSandboxes(app, prefix) : await inCurrentRepository(await listSandboxes(app));
  const [only, ...others] = matches;
  if (only && others.length === 0) return only;
  if (only) {
    const problem = prefix ? `Several sandboxes start with ${prefix}` : "This repository has several sandboxes";
    throw new UsageError(`${problem}: ${nameList(matches.map(({ label }) => label))}`, `Name one. ${SEE_LIST}`);
  }
  if (prefix) throw new PatchlabError(`There is no sandbox ${given}`, { hints: [SEE_LIST] });
  throw new PatchlabError("This folder has no sandbox", { hints: ["Start one with: patchlab create", SEE_LIST] });
}

/** Each once. With no name given, the only sandbox of the current repository. */
export async function findSandboxes(app: App, given: readonly string[]): Promise<Sandbox[]> {
  const found = await Promise.all((given.length > 0 ? given : [undefined]).map((one) => findSandbox(app, one)));
  return [...new Map(found.map((sandbox) => [sandbox.id, sandbox])).values()];
}

/** Of several with that name, the current repository's. */
async function findByName(app: App, name: string): Promise<Sandbox | undefined> {
  // What is wrong with other sandboxes is no concern of this command.
  const all = await listSandboxes(app, "", NO_EVENTS);
  const named = all.filter(({ record }) => record.name === name.normalize());
  if (named.length < 2) return named[0];
  const [here] = await inCurrentRepository(named);
  if (here) return here;
  const places = named.map(({ id, record }) => `${id} in ${record.repositories[0]?.root}`);
  throw new UsageError(`Several sandboxes are named ${name}: ${nameList(places)}`, "Give the id of one");
}

export async function inCurrentRepository(sandboxes: readonly Sandbox[]): Promise<Sandbox[]> {
  const gitFolder = await gitFolderOf(".");
  const belongsHere = async ({ id, record }: Sandbox): Promise<boolean> => {
    for (const one of record.repositories)
      if (one.gitFolder === gitFolder || (await hasMovedHere(id, one))) return true;
    return false;
  };
  const verdicts = await Promise.all(sandboxes.map(belongsHere));
  return sandboxes.filter((_, index) => verdicts[index]);
}
