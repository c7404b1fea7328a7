// On one real cluster of two nodes. Most of these tests wait for it, so they run side by side, a namespace each.
import { afterAll, beforeAll, describe, expect, setDefaultTimeout, test } from "bun:test";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BINARY } from "../../scripts/build.ts";
import { BASE_IMAGE } from "../../scripts/environment/images.ts";
import { CLUSTER_REGISTRY, Cluster } from "../../scripts/environment/kubernetes.ts";
import type { Script } from "../../scripts/scripted-model.ts";
import { clusterUser, lacksCluster, startWatched } from "../helpers/cluster.ts";
import { addCompose } from "../helpers/compose.ts";
import { keepsTheContract } from "../helpers/contract.ts";
import { obey } from "../helpers/sandbox.ts";
import { eventually, Terminal } from "../helpers/terminal.ts";

setDefaultTimeout(480_000);

const KEY = "sk-made-up-0123456789abcdefghijklmnop";
const quota = (hard: object) => ({
  apiVersion: "v1",
  kind: "ResourceQuota",
  metadata: { name: "team" },
  spec: { hard },
});

describe.skipIf(lacksCluster())("on Kubernetes", () => {
  let cluster: Cluster;
  beforeAll(async () => {
    cluster = await Cluster.start();
  });
  afterAll(() => cluster[Symbol.asyncDispose]());

  test.concurrent("the contract is kept with no Docker, where a policy is enforced", async () => {
    await using user = await clusterUser(cluster, "enforced");
    const docker = user.env.DOCKER_HOST;
    user.env.DOCKER_HOST = `unix://${user.root}/none.sock`;
    const sandbox = await keepsTheContract(user, { outside: CLUSTER_REGISTRY, keepsStopped: false });
    user.env.DOCKER_HOST = docker;
    expect(sandbox.engine).toEqual({ kind: "kubernetes", context: "test", namespace: "enforced" });
    await eventually(async () => (await user.kubectl("get", "pods,networkpolicies", "--output=name")) === "");
  });

  test.concurrent("a lock is refused where no policy is enforced, or another lets the pod out", async () => {
    await using user = await clusterUser(cluster, "unenforced");
    const locked = ["--tool=shell", "--network=locked", "-p", "echo the agent ran"];
    const unenforced = await user.create(...locked);
    expect(unenforced).toMatchObject({ exitCode: 1, stdout: "" });
    expect(unenforced.stderr).toContain("does not enforce NetworkPolicy");

    const spec = { podSelector: {}, policyTypes: ["Egress"], egress: [{ ports: [{ port: 53, protocol: "UDP" }] }] };
    const policy = { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy", metadata: { name: "dns" }, spec };
    await cluster.admin(["create", "--namespace=unenforced", "--validate=false", "--filename=-"], [policy]);
    const opened = await user.create(...locked);
    expect(opened).toMatchObject({ exitCode: 1, stdout: "" });
    expect(opened.stderr).toContain("the NetworkPolicy dns lets the pod out");
    expect(user.archives()).toEqual([]);
    await eventually(async () => (await user.pods()).length === 0);
  });

  test.concurrent("a pod that cannot be pulled, placed or admitted is explained, and leaves nothing", async () => {
    await using user = await clusterUser(cluster, "refusals", { objects: [quota({ "limits.memory": "4Gi" })] });
    const refusal = async (...flags: string[]) => {
      const { exitCode, stderr } = await user.patchlab("create", "--tool=shell", "--no-interactive", ...flags);
      expect(exitCode).toBe(1);
      return stderr;
    };
    expect(await refusal("--image=no-such-image:1")).toMatch(/cannot pull no-such-image:1\n.*not found/);
    expect(await refusal(`--image=${BASE_IMAGE}`, "--memory=5g")).toMatch(
      /refuses the pod\n.*exceeded quota.*--memory/s,
    );
    user.choose({ node_selector: { pool: "none" } });
    expect(await refusal(`--image=${BASE_IMAGE}`)).toMatch(/No node can take the pod: .*didn't match.*node_selector/s);
    user.choose({ namespace: "default" });
    expect(await refusal(`--image=${BASE_IMAGE}`)).toContain("You may not do this in the namespace default");
    expect([await user.pods(), user.archives()]).toEqual([[], []]);
  });

  test.concurrent("a full quota makes a task wait, and gc frees an orphan but not another user's pod", async () => {
    await using user = await clusterUser(cluster, "quota", { objects: [quota({ pods: "1" })] });
    const orphan = await user.plain();
    const task = user.createCommand("--tool=shell", "-p", "echo had room");
    const [waiting, impatient] = [startWatched(user, task), startWatched(user, task)];
    for (const one of [waiting, impatient]) await one.says("the quota team allows pods=1");
    impatient.child.kill("SIGINT");
    expect((await impatient.result).exitCode).toBe(130);

    // At the same path, as on another machine.
    const owner = join(user.state, "cluster-owner.json");
    const id = readFileSync(owner);
    rmSync(join(user.state, orphan), { recursive: true });
    rmSync(owner);
    expect(await user.succeed("gc", "--dry-run")).not.toContain(orphan);
    writeFileSync(owner, id);
    expect(await user.succeed("gc")).toMatch(new RegExp(`Removed +container patchlab-${orphan}`));
    expect(await waiting.result).toMatchObject({ exitCode: 0, stdout: "had room\n" });
  });

  test.concurrent("a batch that is wider than the quota passes, and its work goes through a round in new pods", async () => {
    await using user = await clusterUser(cluster, "batch", { objects: [quota({ pods: "2" })] });
    user.write({ "../list": "one\ntwo\nthree\n" });
    const tasks = ["--each=../list", "-p", "echo made >{}", "--verify", 'test -s "$PATCHLAB_ITEM"'];
    const table = await user.succeed("batch", ...tasks, "--tool=shell", `--image=${BASE_IMAGE}`, "--jobs=3");
    expect(table).toContain("3 tasks: 3 passed");
    await eventually(async () => (await user.pods()).length === 0);

    await user.succeed("apply", "one");
    await user.succeed("update", "two");
    expect(await user.succeed("resume", "two", "-p", "cat one two; touch regret")).toBe("made\nmade");
    await user.succeed("undo", "two");
    await user.succeed("apply", "two");
    expect(await user.git("ls-files")).toBe("README.md\none\ntwo");

    await user.succeed("exec", "two", "--", "sh", "-c", "git clone --quiet . nested");
    expect((await user.patchlab("stop", "two")).stderr).toMatch(/left running, as it would lose: .*nested/);
  });

  test.concurrent("services start in order beside a sandbox, whose terminal and ports reach the user", async () => {
    const compose = `services:
      the_store:
        image: ${BASE_IMAGE}
        command: [sh, -c, 'git init -q --bare "/tmp/$$NAME" && exec git daemon --export-all --base-path=/tmp']
        environment: { NAME: ${KEY} }
        ports: ["9418"]
        healthcheck: { test: 'test -d "/tmp/$$NAME"' }
      seed:
        image: ${BASE_IMAGE}
        command: [sh, /seed.sh]
        volumes: [./seed.sh:/seed.sh]
        depends_on: { the_store: { condition: service_healthy } }
      last:
        image: ${BASE_IMAGE}
        command: [sleep, "1000"]
        depends_on: { seed: { condition: service_completed_successfully } }\n`;
    const call = `git ls-remote git://the_store/${KEY}`;
    await using user = await clusterUser(cluster, "services", { files: { "compose.yaml": compose, "seed.sh": call } });
    await addCompose(user);
    await user.plain("--service=last", "--memory=256m");
    expect(JSON.stringify(await user.pods())).not.toContain(KEY);

    const port = await freePort();
    const forward = startWatched(user, [BINARY, "forward", `${port}:9418`]);
    await forward.says("until you press Ctrl-C");
    await user.git("ls-remote", `git://127.0.0.1:${port}/${KEY}`);
    forward.child.kill("SIGINT");

    await using terminal = await Terminal.open(user);
    await terminal.enter('patchlab shell; echo "ended with $?"');
    await terminal.waitFor("patchlab@patchlab-");
    await terminal.enter(`${call} && stty size && echo "sleeps $((1 + 1))" && sleep 1000`);
    await terminal.waitFor("40 120\nsleeps 2");
    await terminal.press("C-c");
    await terminal.tmux("resize-window", "-x", "100", "-y", "30");
    await terminal.enter('until [ "$(stty size)" = "30 100" ]; do sleep 0.1; done; exit 9');
    await terminal.waitFor("ended with 9");
    // A session's TUI is on a terminal of patchlab's own.
    await terminal.enter('clear; patchlab resume; echo "left with $?"');
    await terminal.waitFor(/^\s*patchlab@patchlab-\w+:~\/workspace\$\s*$/);
    await terminal.enter('[ "$(stty size)" = "30 100" ] && exit 4');
    await terminal.waitFor("left with 4");
    await forward.result;
  });

  test.concurrent("with a registry, the tool and the set-up are built here, and pushed once", async () => {
    const registry = await cluster.serveRegistry();
    await using user = await clusterUser(cluster, "registry", { settings: { registry: `${registry}/team` } });
    user.madeImages = true;
    const flags = ["--tool=shell", "--setup", "hostname >~/set-up-on"];
    expect((await user.patchlab("warm", "--image", BASE_IMAGE, ...flags)).stderr).toContain(
      `Pushing ${registry}/team/`,
    );
    const created = await user.create(...flags, "-p", "cat README.md ~/set-up-on");
    expect(created.stdout).toMatch(/^# Sample\n[0-9a-f]{12}\n$/);
    expect(created.stderr).not.toMatch(/Pushing|Setting up/);
    expect((await user.pods())[0].spec.containers[0].image).toStartWith(`${registry}/team/patchlab-warm:`);
  });

  // The rest disturb the whole cluster.

  test("OpenCode's turn and a slow reader's output outlast cut connections, and its conversation outlasts the pod", async () => {
    const script: Script = async (request) => {
      if (request.prompt.startsWith("run:")) await cluster.cutConnections();
      return obey(request);
    };
    await using user = await clusterUser(cluster, "opencode", { script });
    user.env.SOME_API_KEY = KEY;
    const created = await user.create("--verbose", "--env=SOME_API_KEY", "-p", "run: echo once >>made; cat made");
    expect(created).toMatchObject({ exitCode: 0, stdout: "Output: once\n" });
    expect(created.stderr).toContain("The connection to the pod has ended");
    expect(await user.git("show", `patchlab/${user.archives()[0]}:made`)).toBe("once");

    const [pod] = await user.pods();
    expect(JSON.stringify(pod)).not.toContain(KEY);
    expect(pod.spec.containers[0].resources).toEqual({ limits: { memory: "1Gi" }, requests: { memory: "1Gi" } });
    expect(await user.inside("test ! -e /var/run/secrets; printenv SOME_API_KEY")).toBe(KEY);

    // kubectl alone loses the end of this, and often exits with 0.
    const argv = [BINARY, "exec", "--", "sh", "-c", "head -c 10M /dev/zero; exit 5"];
    const reader = Bun.spawn(argv, { cwd: user.project, env: user.env, stdin: "ignore" });
    let [bytes, isCut] = [0, false];
    for await (const chunk of reader.stdout) {
      bytes += chunk.length;
      await Bun.sleep(chunk.length / 8000);
      if (!isCut) await cluster.cutConnections();
      isCut = true;
    }
    expect([bytes, await reader.exited]).toEqual([10 * 1024 ** 2, 5]);

    await user.succeed("stop");
    await user.succeed("resume", "-p", "Go on in a new pod");
    expect(JSON.stringify(user.model.requests.at(-1)?.messages)).toContain("echo once");
  });

  test("a run whose node is killed goes on from the collected work, on the other node", async () => {
    const tolerations = ["not-ready", "unreachable"].map((taint) => ({
      key: `node.kubernetes.io/${taint}`,
      operator: "Exists",
      effect: "NoExecute",
      tolerationSeconds: 0,
    }));
    await using user = await clusterUser(cluster, "lost-node", { settings: { tolerations } });
    const task = "if [ -e first ]; then echo second >second; else echo first >first; sleep 1000; fi";
    const run = startWatched(user, user.createCommand("--tool=shell", "-p", task, "--verify", "test -e second"));
    const branch = () => `patchlab/${user.archives()[0]}`;
    const isCollected = async () => (await user.run(["git", "cat-file", "-e", `${branch()}:first`])).exitCode === 0;
    await eventually(isCollected, undefined, 200_000);
    const [{ spec }] = await user.pods();
    await cluster.killNode(spec.nodeName);

    const { exitCode, stderr } = await run.result;
    expect(stderr).toContain("was lost; going on from the collected work");
    expect(exitCode).toBe(0);
    expect(await user.git("ls-tree", "--name-only", branch())).toBe("README.md\nfirst\nsecond");
    expect((await user.pods())[0].spec.nodeName).not.toBe(spec.nodeName);
  });
});

async function freePort() {
  using server = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  return server.port;
}
