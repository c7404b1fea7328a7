import { expect, test } from "bun:test";
import { chmodSync, mkdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { sharedSshEnvironment } from "../../src/engine/docker/ssh.ts";
import { User } from "../helpers/user.ts";

test("the control socket goes only in a private folder", () => {
  using user = new User();
  const [fresh, open, link] = ["fresh", "open", "link"].map((name) => join(user.root, name));
  expect(sharedSshEnvironment(fresh).PATCHLAB_SSH_SOCKET).toStartWith(`${fresh}/`);
  expect(statSync(fresh).mode & 0o777).toBe(0o700);
  mkdirSync(open);
  chmodSync(open, 0o755);
  symlinkSync(fresh, link);
  expect([sharedSshEnvironment(open), sharedSshEnvironment(link)]).toEqual([{}, {}]);
});

test("the control socket's path fits macOS, however long the temporary folder's is", () => {
  const { PATCHLAB_SSH_SOCKET: socket } = sharedSshEnvironment();
  // ssh puts a SHA-1 for %C, and binds the socket under a name that is 17 characters longer.
  expect(socket.replace("%C", "0".repeat(40)).length + 17).toBeLessThan(104);
});
