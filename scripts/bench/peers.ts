// Other ways from nothing to a container that holds the tree. All use patchlab's tool image.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { run } from "../../src/support/process.ts";
import { shellScript } from "../../src/support/runner.ts";
import type { BenchUser } from "./bench-user.ts";
import { PEERS } from "./materials.ts";
import type { Contender } from "./measure.ts";

const TAR_AND_ADD = `set -e
docker run --detach --init --name "$1" "$2" sleep 3600
git ls-files -z --cached --others --exclude-standard | tar --null -T - -cf - | docker exec -i "$1" sh -c '
  mkdir workspace && cd workspace && tar -xf - && git init -q && git add -Af &&
  git -c user.name=Bench -c user.email=bench@example.com -c gc.auto=0 commit -qm Start'`;

// It leaves the sandbox running, so that taking it down is not timed.
const SANDCASTLE = `
import { createSandbox } from "@ai-hero/sandcastle";
import { docker } from "@ai-hero/sandcastle/sandboxes/docker";
const [cwd, imageName] = process.argv.slice(1);
const provider = docker({ imageName, containerUid: 1000, containerGid: 1000 });
const sandbox = await createSandbox({ cwd, branch: "bench", sandbox: provider });
console.log("ready");
process.on("SIGUSR2", () => sandbox.close().then(() => process.exit()));
setInterval(() => {}, 1000);`;

export function tarAndAdd(user: BenchUser): Contender {
  const name = `patchlab-bench-${crypto.randomUUID()}`;
  return {
    work: () => user.run(...shellScript(TAR_AND_ADD, name, user.toolImage)),
    after: () => user.run("docker", "rm", "--force", name),
  };
}

export function sandcastle(user: BenchUser): Contender {
  let child: Bun.Subprocess<"ignore", "pipe", "inherit">;
  const image = `patchlab-bench:${crypto.randomUUID()}`;
  // What Sandcastle expects of an image.
  const dockerfile = `FROM ${user.toolImage}
USER root
RUN install -d -o 1000 -g 1000 /home/agent
USER 1000:1000
ENTRYPOINT ["sleep", "infinity"]`;
  return {
    before: () => run(["docker", "build", "--tag", image, "-"], { input: dockerfile }),
    async work() {
      const argv = ["node", "--input-type=module", "-e", SANDCASTLE, user.cwd, image];
      child = Bun.spawn(argv, { cwd: PEERS, env: { ...process.env, ...user.env } });
      if ((await child.stdout.getReader().read()).done) throw new Error("Sandcastle made no sandbox");
    },
    async after() {
      child.kill("SIGUSR2");
      await child.exited;
      await rm(join(user.cwd, ".sandcastle"), { recursive: true, force: true });
      await user.run("git", "worktree", "prune");
      await user.run("git", "branch", "-D", "bench");
      await user.run("docker", "rmi", "--force", image);
    },
  };
}

export function devcontainer(user: BenchUser): Contender {
  const config = join(user.home, "devcontainer.json");
  const program = join(PEERS, "node_modules/.bin/devcontainer");
  let reply = "";
  return {
    before: () => Bun.write(config, JSON.stringify({ image: user.toolImage, updateRemoteUserUID: false })),
    async work() {
      reply = await user.run(program, "up", "--workspace-folder", user.cwd, "--config", config);
    },
    after: () => user.run("docker", "rm", "--force", JSON.parse(reply).containerId),
  };
}
