// The OCI runtime, such as gVisor's `runsc`, that the user or the engine has chosen for the containers.

import { PatchlabError } from "../../support/errors.ts";
import { shellScript } from "../../support/runner.ts";
import type { Container } from "../container.ts";
import type { DockerCommand } from "./command.ts";

/** These run a container on the host's kernel, and on the engine's own files. */
const PLAIN_RUNTIME = /(^|[/.])(runc|crun|youki|nvidia)(\.v\d)?$/;
const GVISOR = /runsc|gvisor/;
const PROBE = ".patchlab-probe";

export async function runtimeOf(docker: DockerCommand): Promise<string> {
  return docker.runtime ?? (await docker.facts()).defaultRuntime;
}

export async function runtimeFlags(docker: DockerCommand): Promise<string[]> {
  const { dialect, defaultRuntime } = await docker.facts();
  if (!docker.runtime || docker.runtime === defaultRuntime) return [];
  if (dialect.obeysRuntimeFlag) return [`--runtime=${docker.runtime}`];
  throw new PatchlabError(`Through this socket, ${dialect.name} would ignore the runtime ${docker.runtime}`, {
    hints: ["Use --engine podman, or make it the engine's default runtime"],
  });
}

/** What the engine cannot see of a container's files is lost at the next restart, and missing from the warm cache. */
export async function requireLastingFiles(docker: DockerCommand, container: Container): Promise<void> {
  const runtime = await runtimeOf(docker);
  if (PLAIN_RUNTIME.test(runtime)) return;
  const folder = await container.text(shellScript(': >"$1" && pwd', PROBE));
  const { dialect } = await docker.facts();
  if (await dialect.keepsFile(docker, container.name, `${folder}/${PROBE}`)) {
    await container.text(["rm", PROBE]);
    return;
  }
  await container.remove();
  throw new PatchlabError(
    `The runtime ${runtime} keeps a container's files to itself, so a restart would lose the workspace`,
    { hints: ["For gVisor, add --overlay2=none to the runtime's arguments in the engine's settings"] },
  );
}

export async function requireSharedLoopback(docker: DockerCommand, serviceName: string): Promise<void> {
  const runtime = await runtimeOf(docker);
  if (!GVISOR.test(runtime)) return;
  throw new PatchlabError(
    `The service ${serviceName} cannot run under ${runtime}, where containers do not share their localhost`,
    { hints: ["Run it on this machine and open it with --host-port, or use another runtime"] },
  );
}
