// A name is unique among the sandboxes of one repository.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../support/errors.ts";
import { contentHash } from "../../support/hash.ts";
import { isLocked, lock } from "../../support/lock.ts";
import { stateFolder } from "../../support/paths.ts";
import { SandboxStore } from "./store.ts";

const NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}._-]{0,63}$/u;

/** Once its sandbox was gone, such a name would lead to whichever one has an id that starts so. */
export const COULD_BE_ID = /^(patchlab-)?[0-9a-f]{1,8}$/;

export function isValidName(name: string): boolean {
  return NAME.test(name) && !COULD_BE_ID.test(name);
}

export function requireValidName(name: string): void {
  if (isValidName(name)) return;
  throw new UsageError(
    `"${name}" cannot name a sandbox`,
    COULD_BE_ID.test(name)
      ? `It could be the start of an id. Add a word, as in ${name}-work`
      : "Use up to 64 letters, digits, dots, dashes and underscores, and begin with a letter or a digit",
  );
}

/** The claim is an empty file in the state folder, so it goes with the sandbox, and no record is read to find it. */
export async function claimName(store: SandboxStore, name: string, gitFolder: string): Promise<void> {
  using _turn = await lock(join(stateFolder(), "names.lock"));
  await requireFreeName(name, gitFolder);
  await Bun.write(claimPath(store, name, gitFolder), "");
}

export async function requireFreeName(name: string, gitFolder: string): Promise<void> {
  const holder = (await SandboxStore.list()).find(
    (store) => existsSync(claimPath(store, name, gitFolder)) && !isRemainsOfCreate(store),
  );
  if (holder) throw nameTaken(name);
}

export function nameTaken(name: string): UsageError {
  return new UsageError(
    `This repository has a sandbox named ${name} already`,
    `Go on with it with: patchlab resume ${name}, or remove it with: patchlab destroy ${name}`,
  );
}

function isRemainsOfCreate(store: SandboxStore): boolean {
  return !isLocked(store.path("state.lock")) && !existsSync(store.path("sandbox.json"));
}

function claimPath({ folder }: SandboxStore, name: string, gitFolder: string): string {
  return join(folder, `name-${contentHash([gitFolder, name])}`);
}
