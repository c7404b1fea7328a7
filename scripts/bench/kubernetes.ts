import { join } from "node:path";
import { BASE_IMAGE } from "../environment/images.ts";
import { Cluster } from "../environment/kubernetes.ts";
import { BenchUser } from "./bench-user.ts";
import { TREES } from "./materials.ts";
import type { Row } from "./measure.ts";
import { race, ratioRow } from "./measure.ts";

const ROUNDS = 9;

/** The least that restricted Pod Security takes. */
const BARE_POD = {
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "bare" },
  spec: {
    terminationGracePeriodSeconds: 0,
    securityContext: { runAsNonRoot: true, runAsUser: 1000, seccompProfile: { type: "RuntimeDefault" } },
    containers: [
      {
        name: "bare",
        image: BASE_IMAGE,
        command: ["sleep", "1000"],
        securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
      },
    ],
  },
};

export async function* onKubernetes(): AsyncIterable<Row> {
  await using cluster = await Cluster.start();
  await using user = await BenchUser.in(TREES.small);
  await useCluster(user, cluster);
  const manifest = join(user.home, "bare.json");
  await Bun.write(manifest, JSON.stringify(BARE_POD));
  const { bare, ours } = await race(ROUNDS, {
    bare: {
      async work() {
        await user.run("kubectl", "create", "--validate=false", `--filename=${manifest}`);
        await user.run("kubectl", "wait", "--for=condition=Ready", "pod/bare");
        await user.run("kubectl", "exec", "bare", "--", "true");
      },
      after: () => user.run("kubectl", "delete", "pod/bare"),
    },
    ours: user.creating("--engine=kubernetes", "--tool=shell", "--no-interactive"),
  });
  yield ratioRow("A pod with 2,000 files is ready", ours, bare, "a bare pod's first `exec`", { must: 2 });
}

/** Gives the user's kubectl a namespace of its own. */
export async function useCluster(user: BenchUser, cluster: Cluster): Promise<void> {
  const KUBECONFIG = await cluster.addNamespace(`bench-${crypto.randomUUID().slice(0, 8)}`);
  Object.assign(user.env, { KUBECONFIG, PATH: `${cluster.programFolder}:${user.env.PATH}` });
}
