import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Cluster, isClusterPrepared } from "../../scripts/environment/kubernetes.ts";
import { noteNotRun } from "../../scripts/environment/not-run.ts";
import type { Script } from "../../scripts/scripted-model.ts";
import { SandboxUser } from "./sandbox.ts";
import { eventually } from "./terminal.ts";
import type { User } from "./user.ts";

/** Whether the tests on a cluster must be left out, which is then listed as not run. */
export function lacksCluster() {
  if (!isClusterPrepared()) noteNotRun("the tests on Kubernetes", "the cluster could not be installed");
  return !isClusterPrepared();
}

/** A user whose configuration chooses the cluster, and who has only the `edit` role in a namespace of their own. */
export async function clusterUser(cluster: Cluster, namespace: string, options: ClusterUserOptions = {}) {
  const { objects = [], settings = {}, script, files } = options;
  const [user, kubeconfig] = await Promise.all([
    SandboxUser.start(1, script, files),
    cluster.addNamespace(namespace, ...objects),
  ]);
  Object.assign(user.env, { KUBECONFIG: kubeconfig, PATH: `${cluster.programFolder}:${user.env.PATH}` });
  const choose = (block: object) =>
    user.writeHome({
      ".patchlab/configuration.yaml": {
        engine: "kubernetes",
        engine_configuration: { kubernetes: block },
        resource_limits: { memory: "1g" },
      },
    });
  choose(settings);
  const kubectl = (...args: string[]) => user.must(["kubectl", ...args]);
  const pods = async () => JSON.parse(await kubectl("get", "pods", "--output=json")).items;
  return Object.assign(user, { choose, kubectl, pods });
}

interface ClusterUserOptions {
  /** Made in the namespace by its administrator. */
  objects?: object[];
  settings?: object;
  script?: Script;
  files?: Record<string, string>;
}

/** Starts a command whose messages can be looked at while it runs. */
export function startWatched(user: User, argv: string[]) {
  const log = join(user.root, `messages-${crypto.randomUUID()}`);
  writeFileSync(log, "");
  const { child, result } = user.start(["sh", "-c", 'exec "$@" 2>"$0"', log, ...argv]);
  const messages = () => readFileSync(log, "utf8");
  const says = (text: string) =>
    eventually(
      () => messages().includes(text),
      () => `${text} in:\n${messages()}`,
      200_000,
    );
  return { child, says, result: result.then((ended) => ({ ...ended, stderr: messages() })) };
}
