// Podman has Docker's command line, and can serve Docker's own. This says how the three differ.

import type { Environment } from "../../support/process.ts";
import type { Runner } from "../../support/runner.ts";
import type { Container } from "../container.ts";
import type { LockedContainer } from "./podman-lock.ts";
import { raiseLoopback, requireNoWayOut } from "./podman-lock.ts";

export interface Dialect {
  readonly name: string;
  /** Prints, for example, `26.1.5 on linux/amd64`. */
  readonly versionCommand: readonly string[];
  /** What the host's name leads to in a container. Where that is not the host, the tunnel is used. */
  readonly hostAddress: string;
  /** For every container, and for every build. */
  readonly containerFlags: readonly string[];
  readonly buildFlags: readonly string[];
  readonly buildEnvironment: Environment;
  /** Whether `buildx` would be BuildKit, which has a cache apart from the images. */
  readonly mayHaveBuildKit: boolean;
  readonly obeysRuntimeFlag: boolean;
  /** Whether `exec` still reports the exit code when it is given `--detach-keys`. */
  takesDetachKeys(clientVersion: string): boolean;
  /** The name by which to pull what Docker calls `image`. */
  pullName(image: string): string;
  /** Whether a file that a container has written is among those that the engine keeps for it. */
  keepsFile(docker: Runner, containerName: string, path: string): Promise<boolean>;
  /** Follows the disconnection of a container's networks, and throws unless it is then cut off for good. */
  finishIsolation(docker: Runner, container: Container): Promise<void>;
  /** For a container that was locked before its latest start. */
  repairLoopback?(docker: Runner, container: Container, found: LockedContainer): Promise<void>;
}

export const DOCKER_DIALECT: Dialect = {
  name: "Docker",
  versionCommand: ["version", "--format={{.Server.Version}} on {{.Server.Os}}/{{.Server.Arch}}"],
  hostAddress: "host-gateway",
  containerFlags: [],
  buildFlags: [],
  buildEnvironment: {},
  mayHaveBuildKit: true,
  obeysRuntimeFlag: true,
  takesDetachKeys: () => true,
  pullName: (image) => image,
  keepsFile: (docker, name, path) => docker.succeeds(["cp", `${name}:${path}`, "-"]),
  async finishIsolation(docker, { name }) {
    // A container with no network at all gets the default one back when it restarts.
    await docker.text(["network", "connect", "none", name]);
  },
};

export const PODMAN_DIALECT: Dialect = {
  name: "Podman",
  versionCommand: ["info", "--format={{.Version.Version}} on {{.Version.OsArch}}"],
  // Its default bridge. With `host-gateway`, a locked container cannot start again on a machine that is offline.
  hostAddress: "10.88.0.1",
  // It would hand on the host's web proxy, with the password, and set a limit on processes where none is wanted.
  containerFlags: ["--http-proxy=false", "--pids-limit=0"],
  // Its own format has no place for a health check.
  buildFlags: ["--http-proxy=false", "--format=docker"],
  buildEnvironment: {},
  mayHaveBuildKit: false,
  obeysRuntimeFlag: true,
  takesDetachKeys: () => true,
  pullName: withRegistry,
  // Its `cp` looks through the runtime's own process.
  keepsFile: async (docker, name, path) => (await docker.lines(["diff", name])).includes(`A ${path}`),
  finishIsolation: (_docker, container) => requireNoWayOut(container),
  repairLoopback: raiseLoopback,
};

/** Docker's client on Podman's socket. */
export const PODMAN_SOCKET_DIALECT: Dialect = {
  ...PODMAN_DIALECT,
  versionCommand: DOCKER_DIALECT.versionCommand,
  containerFlags: [],
  buildFlags: [],
  // buildx would start BuildKit in a container, which does not see the engine's images.
  buildEnvironment: { DOCKER_BUILDKIT: "0" },
  obeysRuntimeFlag: false,
  // Later clients cannot read Podman's answer then.
  takesDetachKeys: (clientVersion) => parseInt(clientVersion, 10) < 29,
};

/** Podman takes a short name for no registry, or for one of several. */
export function withRegistry(image: string): string {
  const [first = "", ...rest] = image.split("/");
  if (rest.length === 0) return `docker.io/library/${image}`;
  return /[.:]|^localhost$/.test(first) ? image : `docker.io/${image}`;
}

/** Podman puts a registry before the names that we give to images. */
export function withoutRegistry(image: string): string {
  return image.replace(/^(localhost|docker\.io\/library)\//, "");
}
