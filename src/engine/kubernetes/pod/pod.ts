// What the cluster says of a pod.
import * as v from "valibot";
import type { Parsed } from "../../../support/schemas.ts";
import { readLines } from "../../../support/streams.ts";
import type { Kubectl } from "../kubectl.ts";

const ContainerPhase = v.object({
  waiting: v.optional(v.object({ reason: v.optional(v.string(), ""), message: v.optional(v.string(), "") })),
  running: v.optional(v.object({ startedAt: v.string() })),
  terminated: v.optional(v.object({ exitCode: v.number(), reason: v.optional(v.string(), "") })),
});

const ContainerStatus = v.object({
  name: v.string(),
  image: v.string(),
  ready: v.boolean(),
  restartCount: v.number(),
  state: v.optional(ContainerPhase, {}),
  lastState: v.optional(ContainerPhase, {}),
});
export type ContainerStatus = Parsed<typeof ContainerStatus>;

const TextMap = v.optional(v.record(v.string(), v.string()), {});

export const Pod = v.object({
  metadata: v.object({
    name: v.string(),
    uid: v.string(),
    labels: TextMap,
    annotations: TextMap,
    deletionTimestamp: v.optional(v.string()),
  }),
  spec: v.object({
    containers: v.array(
      v.object({ name: v.string(), image: v.string(), resources: v.optional(v.object({ requests: TextMap }), {}) }),
    ),
    nodeSelector: TextMap,
  }),
  status: v.object({
    phase: v.string(),
    message: v.optional(v.string()),
    podIP: v.optional(v.string()),
    conditions: v.optional(
      v.array(v.object({ type: v.string(), status: v.string(), message: v.optional(v.string(), "") })),
      [],
    ),
    initContainerStatuses: v.optional(v.array(ContainerStatus), []),
    containerStatuses: v.optional(v.array(ContainerStatus), []),
  }),
});
export type Pod = Parsed<typeof Pod>;

/** The container that programs run in. */
export const MAIN = "sandbox";
export const STATE_LABEL = "patchlab/state";
/** `sandbox`, or `witness` for the pod that proves a lock. */
export const ROLE_LABEL = "patchlab/role";
/** New for each pod, since a rebuilt one has the same name while what belonged to the last is still being removed. */
export const INSTANCE_LABEL = "patchlab/instance";

const WATCH_MS = 4000;

/** Nothing when it is gone, or will never run again. */
export async function readPod(kubectl: Kubectl, name: string): Promise<Pod | undefined> {
  const pod = await kubectl.get(Pod, "pod", name);
  return pod && !isOver(pod) ? pod : undefined;
}

export function isOver({ metadata, status }: Pod): boolean {
  return metadata.deletionTimestamp !== undefined || status.phase === "Failed" || status.phase === "Succeeded";
}

export function statusOf({ status }: Pod, container: string = MAIN): ContainerStatus | undefined {
  return status.containerStatuses.find(({ name }) => name === container);
}

export function isRunning(pod: Pod): boolean {
  return !isOver(pod) && statusOf(pod)?.state.running !== undefined;
}

/** The pod as it is, then at each change and at least every few seconds. It ends when the pod is gone. */
export async function* watchPod(kubectl: Kubectl, name: string, signal?: AbortSignal): AsyncIterable<Pod> {
  for (;;) {
    const round = AbortSignal.any([AbortSignal.timeout(WATCH_MS), ...(signal ? [signal] : [])]);
    const child = kubectl.start(["get", "pod", name, "--watch", '--output=jsonpath={@}{"\\n"}'], { signal: round });
    let hasSeen = false;
    try {
      for await (const line of readLines(child.stdout)) {
        const pod = v.safeParse(v.pipe(v.string(), v.parseJson(), Pod), line);
        hasSeen ||= pod.success;
        if (pod.success) yield pod.output;
      }
    } finally {
      child.kill();
    }
    signal?.throwIfAborted();
    if (hasSeen) continue;
    const pod = await kubectl.get(Pod, "pod", name);
    if (!pod) return;
    yield pod;
  }
}

/** The metadata of an object that the cluster removes with the pod. */
export function belongingTo(pod: Pod, purpose: string): { name: string; ownerReferences: object[] } {
  const { name, uid } = pod.metadata;
  return { name: belongingName(pod, purpose), ownerReferences: [{ apiVersion: "v1", kind: "Pod", name, uid }] };
}

export function belongingName(
  { metadata }: { metadata: Pick<Pod["metadata"], "name" | "labels"> },
  purpose: string,
): string {
  return `${metadata.name}-${metadata.labels[INSTANCE_LABEL]}-${purpose}`;
}

/** Returns once its share of the quota is free. */
export async function removePod(kubectl: Kubectl, name: string): Promise<void> {
  if ((await kubectl.tryDelete("pod", name, "--timeout=5s")).exitCode === 0) return;
  // A node that is lost never confirms.
  const forced = await kubectl.tryDelete("pod", name, "--force", "--wait=false");
  if (forced.exitCode !== 0) throw kubectl.failure(["delete", "pod", name], forced);
}
