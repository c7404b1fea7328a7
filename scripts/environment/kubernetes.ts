// A real Kubernetes cluster of two nodes, in boxes that reach only each other. `kubernetes.bash` runs in each.

import { existsSync, readFileSync } from "node:fs";
import { copyFile, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { PatchlabError } from "../../src/support/errors.ts";
import { run } from "../../src/support/process.ts";
import { shellScript } from "../../src/support/runner.ts";
import { displayCommand } from "../../src/support/text.ts";
import { prepareBoxes } from "./box.ts";
import { CACHE } from "./cache.ts";
import type { CondaOrder } from "./conda.ts";
import { condaFolder, condaPrefix, installFromConda } from "./conda.ts";
import { rootFolder } from "./debian.ts";
import { BASE_IMAGE } from "./images.ts";
import { requirePrograms } from "./packages.ts";

const VERSION = "1.34.3";
const PROGRAMS: CondaOrder = {
  name: `kubernetes-${VERSION}`,
  packages: [...["server", "node", "client"].map((part) => `kubernetes-${part}=${VERSION}`), "etcd=3.4.16"],
  programs: ["kubectl", "kubelet", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd"],
};
const CONTROL_ADDRESS = "10.88.0.1";
const ROLES = ["control", "1", "2"] as const;
const LONGEST_START_MS = 180_000;

/** A URL that a pod reaches until its network is locked. */
export const CLUSTER_REGISTRY = `http://${CONTROL_ADDRESS}:5000/`;

type Role = (typeof ROLES)[number];

/** Downloads, so it must run outside the engine's namespace. Throws with the reason if this machine cannot have one. */
export async function prepareCluster(): Promise<void> {
  await prepareBoxes(13);
  await requirePrograms({ openssl: "openssl", ip: "iproute2" });
  await installFromConda(PROGRAMS);
}

export function isClusterPrepared(): boolean {
  return existsSync(join(condaPrefix(PROGRAMS), "complete")) && existsSync(rootFolder(13));
}

/** Its nodes have `BASE_IMAGE`, which comes from the tests' Docker. It ends when it is disposed of, or with this process. */
export class Cluster implements AsyncDisposable {
  private readonly shared: string;
  private readonly boxes = new Map<Role, Bun.Subprocess<"pipe">>();
  private readonly cleanUp = new AsyncDisposableStack();

  private constructor(readonly folder: string) {
    this.shared = join(folder, "shared");
    this.cleanUp.defer(() => rm(folder, { recursive: true, force: true }));
  }

  static async start(): Promise<Cluster> {
    await using stack = new AsyncDisposableStack();
    const cluster = stack.use(new Cluster(await mkdtemp(join(CACHE, "cluster-"))));
    await cluster.boot();
    stack.move();
    return cluster;
  }

  /** Put it first on PATH. Its `kubectl` runs in the cluster's network. */
  get programFolder(): string {
    return join(this.folder, "bin");
  }

  /** Runs kubectl as the administrator. */
  admin(args: readonly string[], manifests?: readonly object[]): Promise<string> {
    const input = manifests && JSON.stringify({ apiVersion: "v1", kind: "List", items: manifests });
    const env = { KUBECONFIG: join(this.shared, "admin.yaml"), KUBECACHEDIR: join(this.folder, "cache") };
    return run([join(this.programFolder, "kubectl"), ...args], { env, input });
  }

  /**
   * Makes a namespace with restricted Pod Security, and returns the path of a kubeconfig that has only the `edit` role
   * there. NetworkPolicies are enforced only if its name starts with `enforced`.
   */
  async addNamespace(name: string, ...more: readonly object[]): Promise<string> {
    const rbac = "rbac.authorization.k8s.io";
    const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
    const binding = {
      apiVersion: `${rbac}/v1`,
      kind: "RoleBinding",
      metadata: { name: "developer" },
      roleRef: { apiGroup: rbac, kind: "ClusterRole", name: "edit" },
      subjects: [{ kind: "User", name: "developer" }],
    };
    const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name, labels } };
    const create = ["create", `--namespace=${name}`, "--validate=false", "--filename=-"];
    await this.admin(create, [namespace, binding, ...more]);
    await this.until(() => this.admin(["get", `--namespace=${name}`, "serviceaccount", "default"]));
    const [token] = (await Bun.file(join(this.shared, "tokens.csv")).text()).split(",");
    return this.writeKubeconfig(`namespace-${name}`, { token }, name);
  }

  /** Serves the cluster's registry on our own loopback too, where Docker may push without TLS. Returns its name. */
  async serveRegistry(): Promise<string> {
    const probe = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
    const address = `127.0.0.1:${probe.port}`;
    probe.stop(true);
    const serve = ["env", `REGISTRY_HTTP_ADDR=${address}`, "OTEL_TRACES_EXPORTER=none", "docker-registry", "serve"];
    // Among the box's processes, so it ends with the box.
    Bun.spawn([...this.enter("control", "--mount", "--pid"), ...serve, "/etc/registry.yaml"], {
      stdout: "ignore",
      stderr: "ignore",
    }).unref();
    await this.until(() => fetch(`http://${address}/v2/`));
    return address;
  }

  /** Resets every connection from the API server to a node, which is what each `kubectl exec` runs over. */
  async cutConnections(): Promise<void> {
    await run([...this.enter("control", "--net"), "ss", "--kill", "--tcp", "dport", "=", ":10250"]);
  }

  /** As when it loses power. `name` is `node1` or `node2`. */
  async killNode(name: string): Promise<void> {
    const role = name === "node1" ? "1" : "2";
    process.kill(this.pidOf(role), "SIGKILL");
    await this.boxes.get(role)?.exited;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.cleanUp.disposeAsync();
  }

  private async boot(): Promise<void> {
    await mkdir(this.shared);
    await Promise.all([this.makeIdentities(), this.saveImages()]);
    await copyFile(join(import.meta.dir, "kubernetes.bash"), join(this.shared, "kubernetes.bash"));
    await Promise.all(ROLES.map((role) => this.startBox(role)));
    for (const role of ["1", "2"] as const) {
      const peer = ["peer", "name", "eth0", "netns", `${this.pidOf(role)}`];
      await run([...this.enter("control", "--net"), "ip", "link", "add", `node${role}`, "type", "veth", ...peer]);
    }
    const kubectl = displayCommand([...this.enter("control", "--net"), join(condaFolder(PROGRAMS), "kubectl")]);
    await mkdir(this.programFolder);
    await writeFile(join(this.programFolder, "kubectl"), `#!/bin/sh\nexec ${kubectl} "$@"\n`, { mode: 0o755 });
    const readiness = '{range .items[*]}{.spec.taints}{.status.conditions[?(@.type=="Ready")].status} {end}';
    await this.until(async () => existsSync(join(this.shared, "answers")));
    await this.until(
      async () => (await this.admin(["get", "nodes", `--output=jsonpath=${readiness}`])) === "True True ",
    );
  }

  private async makeIdentities(): Promise<void> {
    const [key, certificate] = [join(this.shared, "key.pem"), join(this.shared, "certificate.pem")];
    await run(["openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", key]);
    const identity = ["-subj", "/O=system:masters/CN=admin", "-addext", `subjectAltName=IP:${CONTROL_ADDRESS}`];
    await run(["openssl", "req", "-x509", "-key", key, "-out", certificate, "-days", "30", ...identity]);
    await Bun.write(join(this.shared, "tokens.csv"), `${crypto.randomUUID()},developer,developer\n`);
    await this.writeKubeconfig("admin", { "client-certificate": certificate, "client-key": key });
  }

  private async writeKubeconfig(name: string, user: object, namespace?: string): Promise<string> {
    const path = join(this.shared, `${name}.yaml`);
    const authority = join(this.shared, "certificate.pem");
    const config = {
      apiVersion: "v1",
      kind: "Config",
      "current-context": "test",
      clusters: [{ name, cluster: { server: `https://${CONTROL_ADDRESS}:6443`, "certificate-authority": authority } }],
      users: [{ name, user }],
      contexts: [{ name: "test", context: { cluster: name, user: name, namespace } }],
    };
    await Bun.write(path, JSON.stringify(config));
    return path;
  }

  /** Every pod starts with a container that only waits. catatonit can do that, and needs no other file. */
  private async saveImages(): Promise<void> {
    const layer = join(this.shared, "layer.tar");
    await run(["tar", "-cf", layer, "-C", join(rootFolder(13), "usr/bin"), "catatonit"]);
    const bytes = await Bun.file(layer).bytes();
    const config = {
      architecture: process.arch === "x64" ? "amd64" : process.arch,
      os: "linux",
      config: { Entrypoint: ["/catatonit", "-P"] },
      rootfs: { type: "layers", diff_ids: [`sha256:${Bun.SHA256.hash(bytes, "hex")}`] },
    };
    const pause = new Bun.Archive({
      "layer.tar": bytes,
      "config.json": JSON.stringify(config),
      "manifest.json": JSON.stringify([{ Config: "config.json", RepoTags: ["pause:1"], Layers: ["layer.tar"] }]),
    });
    await Bun.write(join(this.shared, "pause.tar"), await pause.bytes());
    await run(["docker", "save", `--output=${join(this.shared, "base.tar")}`, BASE_IMAGE]);
  }

  private async startBox(role: Role): Promise<void> {
    const script = join(this.shared, `start-${role}`);
    const command = ["bash", join(this.shared, "kubernetes.bash"), this.shared, condaFolder(PROGRAMS), role];
    await Bun.write(script, `exec ${displayCommand(command)}\n`);
    const folders = [join(this.folder, role), rootFolder(13), this.shared, condaPrefix(PROGRAMS)];
    const box = Bun.spawn(["bash", join(import.meta.dir, "box.bash"), script, ...folders], {
      stdio: ["pipe", "ignore", Bun.file(join(this.shared, `${role}.log`))],
      detached: true,
    });
    this.boxes.set(role, box);
    this.cleanUp.defer(async () => {
      await box.stdin.end();
      await box.exited;
    });
    await this.until(async () => this.pidOf(role) > 0);
  }

  private pidOf(role: Role): number {
    return Number(readFileSync(join(this.folder, role, "pid"), "utf8"));
  }

  private enter(role: Role, ...namespaces: readonly string[]): string[] {
    return ["nsenter", `--target=${this.pidOf(role)}`, ...namespaces];
  }

  /** Until it neither fails nor returns false. */
  private async until(isSo: () => Promise<unknown>): Promise<void> {
    for (const deadline = Date.now() + LONGEST_START_MS; Date.now() < deadline; await Bun.sleep(200)) {
      if ((await isSo().catch(() => false)) !== false) return;
      if ([...this.boxes.values()].some(({ exitCode }) => exitCode === 1)) break;
    }
    const logs = await run(shellScript('cd "$1" && tail -n 5 ./*.log', this.shared));
    throw new PatchlabError(`The cluster did not get ready\n${logs}`);
  }
}
