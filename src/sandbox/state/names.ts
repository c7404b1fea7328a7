// A name is unique among the sandboxes of one repository.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../support/errors.ts";
import { contentHash } from "../../support/hash.ts";
import { isLocked, lock } from "../../support/lock.ts";
import { stateFolder } from "../../support/paths.ts";
import { isSandboxId, SandboxStore } from "./store.ts";

const NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}._-]{0,63}$/u;

export function isValidName(name: string): boolean {
  return NAME.test(name) && !isSandboxId(name.replace(/^patchlab-/, ""));
}

export function requireValidName(name: string): void {
  if (isValidName(name)) return;
  throw new UsageError(
    `"${name}" cannot name a sandbox`,
    "Use up to 64 letters, digits, dots, dashes and underscores. Begin with a letter or a digit, and do not look like an id",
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
