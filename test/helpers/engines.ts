import { chmodSync, existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Box, type BoxKind, MISSING_BOXES_VARIABLE } from "../../scripts/environment/box.ts";
import { CACHE } from "../../scripts/environment/cache.ts";
import { clientFolder } from "../../scripts/environment/debian.ts";
import { BASE_IMAGE } from "../../scripts/environment/images.ts";
import { noteNotRun } from "../../scripts/environment/not-run.ts";
import { run } from "../../src/support/process.ts";
import type { User } from "./user.ts";
import { writeFiles } from "./user.ts";

/** Whether a test must be left out, which is then listed as not run. */
export function lacksEngine(what: string, kind: BoxKind) {
  const why = JSON.parse(process.env[MISSING_BOXES_VARIABLE] ?? "{}")[new Box(kind, "").release];
  if (why) noteNotRun(what, why);
  return Boolean(why);
}

/** An engine for one test, in a network of its own, that holds only the base image. */
export async function startEngine(kind: BoxKind) {
  await using stack = new AsyncDisposableStack();
  const box = new Box(kind, mkdtempSync(join(CACHE, "engine-")));
  stack.defer(() => rmSync(box.folder, { recursive: true, force: true }));
  stack.use(await box.start([join(CACHE, "conda")].filter(existsSync)));
  await run(["sh", "-c", 'docker save "$1" | docker --host "$2" load', "sh", BASE_IMAGE, box.host]);
  return Object.assign(stack.move(), { box });
}

/** Gives the user the client that goes with the engine. */
export function useClientOf(user: User, box: Box) {
  user.env.PATH = `${clientFolder(box.release)}:${user.env.PATH}`;
  user.env.DOCKER_BUILDKIT = box.env.DOCKER_BUILDKIT;
  const plugins = join(user.env.DOCKER_CONFIG ?? "", "cli-plugins");
  rmSync(plugins, { force: true });
  symlinkSync(clientFolder(box.release), plugins);
}

/** Makes the engine `ssh://engine` for the user. Each connection is a real login to an sshd in the box. */
export async function serveOverSsh(user: User, box: Box) {
  const share = join(box.folder, "share");
  const key = join(share, "key");
  const inBox = box.enter("--mount", "--net", "--pid");
  await run([...inBox, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "/share/key"]);
  await run([...inBox, "ln", "-s", join(clientFolder(13), "docker"), "/usr/local/bin/docker"]);
  const sshd = "/usr/sbin/sshd -i -E /share/sshd.log -h /share/key -o AuthorizedKeysFile=/share/key.pub";
  const config = `Host engine
    User root
    IdentityFile "${key}"
    UserKnownHostsFile "${user.root}/known_hosts"
    ProxyCommand ${inBox.join(" ")} ${sshd} -o StrictModes=no -o UsePAM=no\n`;
  writeFiles(user.root, {
    ssh_config: config,
    known_hosts: `engine ${readFileSync(`${key}.pub`, "utf8")}`,
    // ssh finds its config through the user database, whatever HOME says.
    "bin/ssh": `#!/bin/sh\nexec "${Bun.which("ssh")}" -F "\${0%/*}/../ssh_config" "$@"\n`,
  });
  chmodSync(join(user.root, "bin/ssh"), 0o755);
  user.env.PATH = `${user.root}/bin:${user.env.PATH}`;
  return {
    logins: () => readFileSync(join(share, "sshd.log"), "utf8").split("Accepted publickey").length - 1,
    configure: (lines: string) => writeFiles(user.root, { ssh_config: config + lines }),
  };
}
