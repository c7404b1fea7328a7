// A service as another container of the pod. A pod's containers are fixed and all start at once, but a service needs
// files of the workspace, and other services, first. So each takes its variables from a Secret that does not exist
// yet, and the node holds it back until we make that.

import { PatchlabError } from "../../../support/errors.ts";
import { contentHash } from "../../../support/hash.ts";
import { type Runner, shellScript } from "../../../support/runner.ts";
import type { Waiting } from "../../container.ts";
import type { Limits } from "../../limits.ts";
import { healthCommand, listensOnAny } from "../../probes.ts";
import type { Service } from "../../service.ts";
import type { Kubectl } from "../kubectl.ts";
import { literal, resourcesOf, unprivileged } from "./parts.ts";
import type { ContainerStatus } from "./pod.ts";
import { belongingName, belongingTo, isOver, type Pod, readPod, statusOf, watchPod } from "./pod.ts";
import { lastOutput, requirePulled } from "./start.ts";

export const SERVICE_FILES_FOLDER = "/opt/patchlab/services";

/** The user of the official images of Postgres, MySQL, MongoDB and Redis. A pod may not start as root. */
const USUAL_USER = 999;
const LONGEST_START_SECONDS = 180;
const LONGEST_CHECK_SECONDS = 30;
const POLL_MS = 200;
const COPY =
  '[ ! -e "$1" ] || { rm -rf "$2" && mkdir -p "$(dirname "$2")" && cp -RH "$1" "$2" && chmod -R a+rX "$2"; }';

interface SidecarPlace {
  readonly metadata: Pick<Pod["metadata"], "name" | "labels">;
  readonly limits: Limits;
  readonly mounts: readonly object[];
}

export function sidecarOf(service: Service, place: SidecarPlace): { container: object; volumes: object[] } {
  if (service.build) {
    throw new PatchlabError(`The service ${service.name} is built from a Dockerfile, which a cluster cannot do`, {
      hints: ["Push its image to a registry, and name that in the compose file"],
    });
  }
  const name = containerName(service);
  const [userId, groupId] = (service.user ?? "").split(":").map(Number);
  const { sharedMemoryBytes: sizeLimit, entrypoint, command } = service;
  const volumes = sizeLimit ? [{ name, emptyDir: { medium: "Memory", sizeLimit: `${sizeLimit}` } }] : [];
  const container = {
    name,
    image: service.image,
    command: entrypoint && literal(entrypoint),
    args: command && literal(command),
    workingDir: service.workingFolder,
    envFrom: [{ secretRef: { name: belongingName(place, name) } }],
    resources: resourcesOf(place.limits),
    securityContext: unprivileged(userId || USUAL_USER, groupId || userId || USUAL_USER),
    startupProbe: service.runsOnce ? undefined : probeOf(service),
    volumeMounts: [
      ...place.mounts,
      ...volumes.map(() => ({ name, mountPath: "/dev/shm" })),
      ...service.files.map(({ target }, index) => ({
        name: "services",
        subPath: `${name}/${index}`,
        mountPath: target,
      })),
    ],
  };
  return { container, volumes };
}

/** `owner` runs programs in the pod's main container. */
export async function startSidecar(
  kubectl: Kubectl,
  owner: Runner & { readonly name: string },
  service: Service,
  { events, signal }: Waiting,
): Promise<void> {
  const pod = await readPod(kubectl, owner.name);
  if (!pod) throw new PatchlabError(`The pod ${owner.name} is gone`);
  const name = containerName(service);
  const status = statusOf(pod, name);
  if (isReady(service, status)) return;
  await events.step(`Starting the service ${service.name}`, async () => {
    if (status?.state.waiting && !status.lastState.terminated) {
      for (const [index, { source }] of service.files.entries())
        await owner.text(shellScript(COPY, source, `${SERVICE_FILES_FOLDER}/${name}/${index}`));
      const metadata = belongingTo(pod, name);
      await kubectl.apply({ apiVersion: "v1", kind: "Secret", metadata, stringData: service.environment });
    }
    const deadline = performance.now() + LONGEST_START_SECONDS * 1000;
    const failure = async (how: string): Promise<PatchlabError> =>
      new PatchlabError(`The service ${service.name} ${how}\n${await lastOutput(kubectl, pod, name)}`.trimEnd(), {
        hints: [`In a pod it cannot run as root: it is user ${USUAL_USER}, unless the compose file gives a number`],
      });
    const requireTime = async (): Promise<void> => {
      signal?.throwIfAborted();
      if (performance.now() > deadline) throw await failure(`was not ready after ${LONGEST_START_SECONDS} s`);
    };
    for await (const now of watchPod(kubectl, owner.name, signal)) {
      const current = statusOf(now, name);
      if (isOver(now) || !current) break;
      if (isReady(service, current)) {
        for (; !(await isListening(owner, service)); await Bun.sleep(POLL_MS)) await requireTime();
        return;
      }
      requirePulled(current);
      const ending = current.state.terminated ?? (current.state.waiting && current.lastState.terminated);
      if (ending) throw await failure(`exited with ${ending.exitCode}`);
      await requireTime();
      if (current.state.waiting) await prompt(kubectl, now, name);
    }
    throw new PatchlabError(`The pod ${owner.name} is gone`);
  });
}

/** The node looks again when the pod changes, and otherwise only after a pause. */
async function prompt(kubectl: Kubectl, { metadata }: Pod, name: string): Promise<void> {
  const key = `patchlab/${name}`;
  const now = `${Math.floor(Date.now() / 1000)}`;
  if (metadata.annotations[key] !== now)
    await kubectl.text(["annotate", "--overwrite", "pod", metadata.name, `${key}=${now}`]);
}

function isReady({ runsOnce }: Service, status: ContainerStatus | undefined): boolean {
  return runsOnce ? status?.state.terminated?.exitCode === 0 : status?.ready === true;
}

async function isListening(owner: Runner, { ports, runsOnce }: Service): Promise<boolean> {
  return (
    runsOnce ||
    listensOnAny(
      owner,
      ports.map(({ port }) => port),
    )
  );
}

function probeOf({ healthCheck }: Service): object | undefined {
  const argv = healthCommand(healthCheck);
  if (!argv) return undefined;
  return {
    exec: { command: literal(argv) },
    periodSeconds: 1,
    timeoutSeconds: LONGEST_CHECK_SECONDS,
    failureThreshold: LONGEST_START_SECONDS,
  };
}

/** Compose allows names that a pod does not. */
function containerName({ name }: Service): string {
  const plain = name.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  return `service-${plain.slice(0, 30)}-${contentHash(name).slice(0, 4)}`;
}
