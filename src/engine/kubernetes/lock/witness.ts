// A second small pod that a sandbox calls, to show that it can and then that it cannot. It is the only thing called.
// Both ends are git, because every image has it.

import { shellScript } from "../../../support/runner.ts";
import { literal, podSpec, resourcesOf, unprivileged } from "../pod/parts.ts";
import { belongingName, belongingTo, MAIN, type Pod, ROLE_LABEL } from "../pod/pod.ts";
import type { ClusterAddress } from "../settings.ts";
import { WITNESS_PORT } from "./policies.ts";

/** If the server ends, it stays down, and the pod stays to say why. */
const SERVE = `PATH=/usr/local/bin:/usr/bin:/bin:$PATH; export HOME=/
git init --quiet --bare /witness/repository && git daemon --export-all --port=${WITNESS_PORT} --base-path=/witness
exec sleep 3600`;
/** Set-up has run in the sandbox, and a configuration that it left for git must not make the call fail. */
const CALL = 'cd / && HOME=/ timeout "$2" git ls-remote "$1" >/dev/null 2>&1 && echo answered || echo silent';
const SIZE = { memory: 64 * 1024 ** 2, cpus: 0.1 };
const NOBODY = 65534;

export function witnessName(pod: Pod): string {
  return belongingName(pod, "witness");
}

export function witnessManifest(address: ClusterAddress, pod: Pod): object {
  const { labels } = pod.metadata;
  const container = {
    name: MAIN,
    image: pod.spec.containers[0]?.image,
    command: literal(shellScript(SERVE)),
    resources: resourcesOf(SIZE),
    securityContext: unprivileged(NOBODY, NOBODY),
    volumeMounts: [{ name: "repository", mountPath: "/witness" }],
  };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { ...belongingTo(pod, "witness"), labels: { ...labels, [ROLE_LABEL]: "witness" } },
    spec: {
      ...podSpec(address, pod.spec.nodeSelector),
      restartPolicy: "Never",
      containers: [container],
      volumes: [{ name: "repository", emptyDir: {} }],
    },
  };
}

/** Prints `answered` or `silent`. */
export function callCommand({ status: { podIP = "" } }: Pod, seconds: number): string[] {
  const host = podIP.includes(":") ? `[${podIP}]` : podIP;
  return shellScript(CALL, `git://${host}:${WITNESS_PORT}/repository`, `${seconds}`);
}
