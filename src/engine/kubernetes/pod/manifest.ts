// A sandbox as a pod that passes restricted Pod Security.

import { exportLines, shellScript, shellWord } from "../../../support/runner.ts";
import type { ContainerOptions } from "../../container.ts";
import { HOST_NAME } from "../../container.ts";
import { TOOL_FOLDER } from "../../images.ts";
import type { ClusterAddress } from "../settings.ts";
import { literal, podLabels, podSpec, resourcesOf, unprivileged } from "./parts.ts";
import { MAIN } from "./pod.ts";
import { SERVICE_FILES_FOLDER, sidecarOf } from "./sidecar.ts";

/** What a pod has to know of its image. */
export interface PodImage {
  readonly reference: string;
  readonly user: string;
  readonly home: string;
  readonly userId: number;
  readonly groupId: number;
  /** As OCI names it. Known only for an image that we built. */
  readonly architecture?: string;
  /** Whether its home has files, which the pod's own home would hide. */
  readonly hasHomeFiles: boolean;
  /** Given, the image is a bare base: the tool is still to come, with these programs. */
  readonly programsToCome?: readonly string[];
}

export interface PodRequest {
  readonly name: string;
  readonly owner: string;
  readonly image: PodImage;
  readonly options: ContainerOptions;
}

export const CHANNELS_FOLDER = "/opt/patchlab/channels";
/** Sets the container's variables. They are not in the pod's own, where they would act on our programs too. */
export const ENVIRONMENT_FILE = "/opt/patchlab/environment";
export const TOOL_ENVIRONMENT_FILE = `${TOOL_FOLDER}/.environment`;

/** As the first process, a shell that waits also reaps orphans. It runs again if the container restarts. */
const KEEPER = `PATH=/usr/local/bin:/usr/bin:/bin; trap 'exit 143' TERM; rm -rf ${CHANNELS_FOLDER}/*
while :; do sleep 2147483647 & wait; done`;
const EMPTY_ON_DISK = ["home", "tool", "services"];
const NEW_HOME = "/opt/patchlab/home";
const COPY_HOME = `[ ! -d "$1" ] || find "$1/" -mindepth 1 -maxdepth 1 -exec cp -a -t ${NEW_HOME} {} +`;

export function sandboxManifest(address: ClusterAddress, { name, owner, image, options }: PodRequest): object {
  const { limits, services = [] } = options;
  const files = Object.entries(mountedFiles(name, image, options)).map(([path, content], index) => {
    const key = `file-${index}`;
    return { path, content, key, annotation: `patchlab/${key}` };
  });
  const mounts = files.map(({ path, key }) => ({ name: "files", subPath: key, mountPath: path, readOnly: true }));
  const metadata = {
    name,
    labels: podLabels(owner, "sandbox", crypto.randomUUID().slice(0, 8)),
    annotations: Object.fromEntries(files.map(({ annotation, content }) => [annotation, content])),
  };
  const inImage = {
    image: image.reference,
    // A forced rebuild pushes other content under the same name.
    imagePullPolicy: image.programsToCome ? undefined : "Always",
    resources: resourcesOf(limits),
    securityContext: unprivileged(image.userId, image.groupId),
  };
  const main = {
    ...inImage,
    name: MAIN,
    command: literal(shellScript(KEEPER)),
    env: Object.entries({ HOME: image.home, USER: image.user, LANG: "C.UTF-8" }).map(([name, value]) => ({
      name,
      value,
    })),
    volumeMounts: [
      { name: "home", mountPath: image.home },
      { name: "channels", mountPath: CHANNELS_FOLDER },
      ...(image.programsToCome ? [{ name: "tool", mountPath: TOOL_FOLDER }] : []),
      ...(services.length > 0 ? [{ name: "services", mountPath: SERVICE_FILES_FOLDER }] : []),
      ...mounts,
    ],
  };
  const homeCopier = {
    ...inImage,
    name: "home",
    command: literal(shellScript(COPY_HOME, image.home)),
    volumeMounts: [{ name: "home", mountPath: NEW_HOME }],
  };
  const hosts = mounts.filter(({ mountPath }) => mountPath === "/etc/hosts");
  const sidecars = services.map((service) => sidecarOf(service, { metadata, limits, mounts: hosts }));
  const items = files.map(({ key, annotation }) => ({
    path: key,
    fieldRef: { fieldPath: `metadata.annotations['${annotation}']` },
  }));
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata,
    spec: {
      ...podSpec(address, image.architecture ? { "kubernetes.io/arch": image.architecture } : {}),
      // Running out of memory can end the whole container. Its home outlives that.
      restartPolicy: "OnFailure",
      initContainers: image.hasHomeFiles ? [homeCopier] : [],
      containers: [main, ...sidecars.map(({ container }) => container)],
      volumes: [
        ...main.volumeMounts.flatMap(({ name }) => (EMPTY_ON_DISK.includes(name) ? { name, emptyDir: {} } : [])),
        { name: "channels", emptyDir: { medium: "Memory" } },
        { name: "files", downwardAPI: { defaultMode: 0o555, items } },
        ...sidecars.flatMap(({ volumes }) => volumes),
      ],
    },
  };
}

/** Where the tool's program for `path` is, since only a build could put it there. */
export function streamedProgram(path: string): string {
  return `${TOOL_FOLDER}/.programs${path}`;
}

/** What root would write in a build or at the start, by path. */
function mountedFiles(podName: string, image: PodImage, options: ContainerOptions): Record<string, string> {
  const { user, home, userId, groupId, programsToCome } = image;
  const names = ["localhost", podName, HOST_NAME, ...(options.localNames ?? [])];
  const hosts = `${names.map((name) => `127.0.0.1 ${name}\n`).join("")}::1 ip6-localhost\n`;
  const variables = exportLines(options.environment);
  if (!programsToCome) return { "/etc/hosts": hosts, [ENVIRONMENT_FILE]: variables };

  const setPath = 'export PATH="$HOME/.local/venv/bin:$HOME/.local/bin:$PATH"\nexport PATCHLAB_PATH="$PATH"\n';
  const launcher = (path: string): string => `#!/bin/sh\nexec ${shellWord(streamedProgram(path))} "$@"\n`;
  return {
    "/etc/hosts": hosts,
    "/etc/passwd": `root:x:0:0::/root:/bin/sh\n${user}:x:${userId}:${groupId}::${home}:/bin/sh\n`,
    "/etc/group": `root:x:0:\n${user}:x:${groupId}:\n`,
    "/etc/profile.d/00-patchlab-path.sh": '[ -z "$PATCHLAB_PATH" ] || export PATH="$PATCHLAB_PATH"\n',
    [ENVIRONMENT_FILE]: `[ ! -r ${TOOL_ENVIRONMENT_FILE} ] || . ${TOOL_ENVIRONMENT_FILE}\n${setPath}${variables}`,
    ...Object.fromEntries(programsToCome.map((path) => [path, launcher(path)])),
  };
}
