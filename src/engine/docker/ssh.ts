// Each `docker` command logs in anew to an ssh:// engine, and takes no ssh options. So it gets an `ssh` of ours on PATH.

import { lstatSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { messageOf } from "../../support/errors.ts";
import { contentHash } from "../../support/hash.ts";
import { stateFolder } from "../../support/paths.ts";
import type { Environment } from "../../support/process.ts";
import { trace } from "../../support/trace.ts";
import sharedSshScript from "./scripts/shared-ssh.sh" with { type: "text" };

/**
 * The variables that make `docker` share one ssh connection, or none where that cannot be done safely.
 * The socket is under /tmp, as macOS's own temporary folder leaves too little of the 104 bytes that its path may have.
 */
export function sharedSshEnvironment(socketFolder = `/tmp/patchlab-ssh-${process.getuid?.()}`): Environment {
  const ssh = Bun.which("ssh");
  if (!ssh) return {};
  try {
    makePrivateFolder(socketFolder);
    return {
      PATH: `${installScript()}${delimiter}${process.env.PATH}`,
      PATCHLAB_SSH: ssh,
      PATCHLAB_SSH_SOCKET: join(socketFolder, `${contentHash(stateFolder()).slice(0, 8)}-%C`),
    };
  } catch (error) {
    trace(`ssh connections are not shared: ${messageOf(error)}`);
    return {};
  }
}

/** Whoever can reach the socket can use the login, and whoever can replace it sees what we send. */
function makePrivateFolder(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const found = lstatSync(folder);
  const isPrivate = found.isDirectory() && found.uid === process.getuid?.() && (found.mode & 0o077) === 0;
  if (!isPrivate) throw new Error(`${folder} is not a private folder of this user's`);
}

function installScript(): string {
  const folder = join(stateFolder(), "cache/ssh");
  const path = join(folder, "ssh");
  if (Bun.file(path).size > 0 && readFileSync(path, "utf8") === sharedSshScript) return folder;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, sharedSshScript, { mode: 0o700 });
  renameSync(draft, path);
  return folder;
}
