// What all of patchlab's pods and containers have in common.

import type { Limits } from "../../limits.ts";
import type { ClusterAddress } from "../settings.ts";
import { INSTANCE_LABEL, ROLE_LABEL, STATE_LABEL } from "./pod.ts";

/** How long a pod stays on a node that has stopped answering. The cluster's own default is five minutes. */
const LOST_NODE_SECONDS = 60;
const LOST_NODE_TAINTS = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"];

export function podLabels(owner: string, role: "sandbox" | "witness", instance: string): Record<string, string> {
  return {
    "app.kubernetes.io/managed-by": "patchlab",
    [STATE_LABEL]: owner,
    [ROLE_LABEL]: role,
    [INSTANCE_LABEL]: instance,
  };
}

export function podSpec(address: ClusterAddress, nodeSelector: Readonly<Record<string, string>>): object {
  const { tolerations = [], image_pull_secrets: pullSecrets = [] } = address;
  const ownTolerations = LOST_NODE_TAINTS.filter((key) => !tolerations.some((given) => given.key === key)).map(
    (key) => ({ key, operator: "Exists", effect: "NoExecute", tolerationSeconds: LOST_NODE_SECONDS }),
  );
  return {
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    terminationGracePeriodSeconds: 1,
    securityContext: { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } },
    runtimeClassName: address.runtime_class,
    nodeSelector: { ...nodeSelector, ...address.node_selector },
    tolerations: [...tolerations, ...ownTolerations],
    imagePullSecrets: pullSecrets.map((name) => ({ name })),
  };
}

export function unprivileged(runAsUser: number, runAsGroup: number): object {
  return { runAsUser, runAsGroup, allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };
}

/** A pod asks for all that it may use, so that it is not the first to be evicted. */
export function resourcesOf({ memory, cpus }: Pick<Limits, "memory" | "cpus">): object {
  const amounts = {
    memory: memory > 0 ? `${Math.ceil(memory / 1024 ** 2)}Mi` : undefined,
    cpu: cpus > 0 ? `${Math.ceil(cpus * 1000)}m` : undefined,
  };
  return { requests: amounts, limits: amounts };
}

/** Kubernetes would fill in `$(NAME)`, and take `$$` for one sign. */
export function literal(argv: readonly string[]): string[] {
  return argv.map((word) => word.replaceAll("$", "$$$$"));
}
