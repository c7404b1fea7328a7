import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { Box, type BoxKind, MISSING_BOXES_VARIABLE, OUTSIDE_ADDRESS } from "../../scripts/environment/box.ts";
import { CACHE } from "../../scripts/environment/cache.ts";
import { clientFolder } from "../../scripts/environment/debian.ts";
import { BASE_IMAGE } from "../../scripts/environment/images.ts";
import { noteNotRun } from "../../scripts/environment/not-run.ts";
import { run } from "../../src/support/process.ts";
import { RepositoryUser } from "./repository-user.ts";
import type { User } from "./user.ts";
import { writeFiles } from "./user.ts";

/** Whether a test must be left out, which is then listed as not run. */
export function lacksEngine(what: string, kind: BoxKind) {
  const why = JSON.parse(process.env[MISSING_BOXES_VARIABLE] ?? "{}")[new Box(kind, "").release];
  if (why) noteNotRun(what, why);
  return Boolean(why);
}

/** An engine in a network of its own, that holds only the base image. `outside` is a server in that network. */
export async function startEngine(kind: BoxKind) {
  await using stack = new AsyncDisposableStack();
  const box = new Box(kind, mkdtempSync(join(CACHE, "engine-")));
  stack.defer(() => rmSync(box.folder, { recursive: true, force: true }));
  const temporary = join(box.folder, "tmp");
  mkdirSync(temporary);
  stack.use(await box.start([join(CACHE, "conda"), temporary].filter(existsSync)));
  // It ends with its stdin, so also when we are killed.
  const serve = `Bun.serve({ hostname: "${OUTSIDE_ADDRESS}", port: 8000, fetch: () => new Response() });
    await Bun.stdin.text(); process.exit()`;
  stack.use(Bun.spawn([...box.enter("--net"), process.execPath, "-e", serve], { stdin: "pipe" }));
  await run(["sh", "-c", 'docker save "$1" | docker --host "$2" load', "sh", BASE_IMAGE, box.host]);
  return Object.assign(stack.move(), { box, temporary, outside: `http://${OUTSIDE_ADDRESS}:8000` });
}

export type StartedEngine = Awaited<ReturnType<typeof startEngine>>;

/** A user with a repository, whose `docker` is aimed at an engine that goes when the test ends. */
export class EngineUser extends RepositoryUser {
  static async start(engine: StartedEngine, files?: Record<string, string>) {
    const user = new EngineUser();
    useClientOf(user, engine.box);
    await user.initRepository(files);
    return user;
  }

  createCommand(...args: string[]) {
    return [this.binary, "create", "--image", BASE_IMAGE, ...args];
  }

  /** Leaves the user no Docker, and the engine's own Podman under each of `names`. */
  usePodman({ box, temporary }: StartedEngine, ...names: string[]) {
    const bin = mkdtempSync(join(this.root, "bin-"));
    // Podman may run as another user, who must be able to read what a build or a service is given.
    const script = `#!/bin/sh
      case $1 in build | create) chmod -R a+rX "${temporary}" ;; esac
      exec ${box.enter("--mount", "--net", "--pid", "--uts", "--ipc", "--cgroup").join(" ")} /usr/local/bin/podman "$@"`;
    for (const name of names) writeFileSync(join(bin, name), script, { mode: 0o755 });
    for (const name of ["git", "sh", "chmod", "nsenter"]) symlinkSync(Bun.which(name) ?? "", join(bin, name));
    Object.assign(this.env, { PATH: bin, TMPDIR: temporary, DOCKER_HOST: undefined });
    return bin;
  }
}

/** Gives the user the client that goes with the engine, aimed at it. */
export function useClientOf(user: User, box: Box) {
  user.env.PATH = `${clientFolder(box.release)}:${user.env.PATH}`;
  user.env.DOCKER_BUILDKIT = box.env.DOCKER_BUILDKIT;
  user.env.DOCKER_HOST = box.host;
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
