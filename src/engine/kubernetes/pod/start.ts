// Waits for a pod to run. The cluster would leave one that never can as "Pending" for ever, so we say why.

import * as v from "valibot";
import { PatchlabError } from "../../../support/errors.ts";
import { formatDuration } from "../../../support/text.ts";
import type { Waiting } from "../../container.ts";
import type { Kubectl } from "../kubectl.ts";
import { SETTINGS_PLACE } from "../settings.ts";
import type { ContainerStatus } from "./pod.ts";
import { isOver, isRunning, type Pod, statusOf, watchPod } from "./pod.ts";

/** An autoscaler looks at waiting pods every ten seconds. */
const AUTOSCALER_MS = 12_000;
const SCALING_UP = ["TriggeredScaleUp", "Nominated"];
/** The scheduler's words for a node where the pod would fit if others were gone. */
const ROOM_MAY_COME = /No preemption victims found/;
const SLOW_MS = 8000;
/** From when it has a node. A large image takes minutes. */
const LONGEST_START_MS = 15 * 60_000;

const CANNOT_PULL = ["ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"];
/** The node's own limit on pulls, which a batch can meet. */
const PULL_LATER = /pull QPS exceeded|^Back-off pulling image "[^"]*"$/;

const ClusterEvent = v.object({
  type: v.optional(v.string()),
  reason: v.optional(v.string(), ""),
  message: v.optional(v.string(), ""),
});
type ClusterEvent = v.InferOutput<typeof ClusterEvent>;

export class PullError extends PatchlabError {}

export async function untilRunning(kubectl: Kubectl, name: string, { events, signal }: Waiting): Promise<Pod> {
  const told = new Set<string>();
  const tell = (message: string): void => {
    if (!told.has(message)) events.info(message);
    told.add(message);
  };
  const createdAt = performance.now();
  let placedAt: number | undefined;
  for await (const pod of watchPod(kubectl, name, signal)) {
    if (isRunning(pod)) return pod;
    if (isOver(pod)) throw new PatchlabError(`The pod ended as it started\n${pod.status.message ?? ""}`.trimEnd());
    const verdict = pod.status.conditions.find(({ type }) => type === "PodScheduled");
    if (verdict?.status === "False") {
      const reason = verdict.message.replace(/ (no new claims|preemption:).*/, "");
      tell(`Waiting for a node: ${reason}`);
      const isHopeless = performance.now() - createdAt > AUTOSCALER_MS && !ROOM_MAY_COME.test(verdict.message);
      if (isHopeless && !(await eventsOf(kubectl, pod)).some(({ reason }) => SCALING_UP.includes(reason)))
        throw unplaceable(reason);
      continue;
    }
    for (const status of [...pod.status.initContainerStatuses, ...pod.status.containerStatuses]) requirePulled(status);
    await requireStartable(kubectl, pod);
    placedAt ??= performance.now();
    const waitedMs = performance.now() - placedAt;
    const latest = waitedMs > SLOW_MS ? (await eventsOf(kubectl, pod)).at(-1) : undefined;
    if (latest) tell(`Waiting for the pod: ${latest.message}`);
    if (waitedMs > LONGEST_START_MS)
      throw new PatchlabError(`The pod did not start within ${formatDuration(waitedMs)}`);
  }
  throw new PatchlabError("The pod was removed as it started");
}

export function requirePulled({ image, state: { waiting } }: ContainerStatus): void {
  if (!waiting || !CANNOT_PULL.includes(waiting.reason) || PULL_LATER.test(waiting.message)) return;
  throw new PullError(`The cluster cannot pull ${image}\n${waiting.message}`, {
    hints: [
      "A node cannot see this machine's images: name one that is in a registry",
      `For a private registry, set image_pull_secrets under ${SETTINGS_PLACE}`,
    ],
  });
}

async function requireStartable(kubectl: Kubectl, pod: Pod): Promise<void> {
  for (const status of [...pod.status.initContainerStatuses, statusOf(pod)]) {
    const ending = status?.state.terminated ?? status?.lastState.terminated;
    const isRefused = /^(Create|Run)Container/.test(status?.state.waiting?.reason ?? "");
    if (!status || !(isRefused || ending?.exitCode)) continue;
    const warning = (await eventsOf(kubectl, pod)).findLast(({ type }) => type === "Warning")?.message;
    const detail = (await lastOutput(kubectl, pod, status.name)) || warning || status.state.waiting?.message;
    throw new PatchlabError(`${status.image} does not start in a pod\n${detail ?? ""}`.trimEnd(), {
      hints: ["The image needs sh and git, and must be built for the nodes' processor"],
    });
  }
}

export async function lastOutput(kubectl: Kubectl, { metadata }: Pod, container: string): Promise<string> {
  const args = ["logs", metadata.name, `--container=${container}`, "--tail=15", "--limit-bytes=100000"];
  return (await kubectl.attempt(args)).stdout.toString().trimEnd();
}

function eventsOf(kubectl: Kubectl, { metadata }: Pod): Promise<ClusterEvent[]> {
  return kubectl.list(ClusterEvent, "events", `--field-selector=involvedObject.uid=${metadata.uid}`);
}

function unplaceable(reason: string): PatchlabError {
  return new PatchlabError(`No node can take the pod: ${reason}`, {
    hints: [`Lower --memory or --cpus, or check node_selector and tolerations under ${SETTINGS_PLACE}`],
  });
}
