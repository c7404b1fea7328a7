// The kinds of engine that have Docker's command line: where each is, and how its program is aimed there.

import { readFileSync, realpathSync } from "node:fs";
import { basename } from "node:path";
import * as v from "valibot";
import { run } from "../../support/process.ts";
import type { EngineKind } from "../engine.ts";
import { engineKind } from "../kinds.ts";
import { DockerCommand } from "./command.ts";
import { DockerEngine } from "./engine.ts";
import { sharedSshEnvironment } from "./ssh.ts";

const LONGEST_WRAPPER_BYTES = 4096;
const Optional = v.optional(v.string());

const DockerAddress = v.union([
  v.strictObject({ host: v.string(), runtime: Optional }),
  v.strictObject({ context: v.string(), runtime: Optional }),
]);
type DockerAddress = v.InferOutput<typeof DockerAddress>;

const DOCKER: EngineKind = engineKind({
  name: "docker",
  address: DockerAddress,
  isInstalled() {
    const path = Bun.which("docker");
    return path !== null && !(Bun.which("podman") && leadsToPodman(path));
  },
  async currentAddress({ runtime }) {
    const { DOCKER_HOST: host, DOCKER_CONTEXT: context } = process.env;
    return { ...(host ? { host } : { context: context || (await currentContext()) }), ...(runtime && { runtime }) };
  },
  open(address) {
    const env = {
      DOCKER_HOST: "host" in address ? address.host : undefined,
      DOCKER_CONTEXT: "context" in address ? address.context : undefined,
      DOCKER_CLI_HINTS: "false",
      // The engine's own builder, which is named after the context. Another would not see our images, or load its own.
      BUILDX_BUILDER: "context" in address ? address.context : "default",
      ...(mayUseSsh(address) ? sharedSshEnvironment() : {}),
    };
    return new DockerEngine(address, new DockerCommand("docker", env, address.runtime));
  },
});

const PODMAN: EngineKind = engineKind({
  name: "podman",
  address: v.object({ kind: v.literal("podman"), host: Optional, connection: Optional, runtime: Optional }),
  isInstalled: () => Bun.which("podman") !== null,
  async currentAddress({ runtime }) {
    const { CONTAINER_HOST: host, CONTAINER_CONNECTION: connection } = process.env;
    return {
      kind: "podman" as const,
      ...(host && { host }),
      ...(connection && { connection }),
      ...(runtime && { runtime }),
    };
  },
  open(address) {
    const env = { CONTAINER_HOST: address.host, CONTAINER_CONNECTION: address.connection };
    return new DockerEngine(address, new DockerCommand("podman", env, address.runtime));
  },
});

/** In the order of preference. */
export const DOCKER_KINDS: readonly [EngineKind, ...EngineKind[]] = [DOCKER, PODMAN];

/** Podman, under Docker's name, has no contexts. */
async function currentContext(): Promise<string> {
  return (await run(["docker", "context", "inspect", "--format", "{{.Name}}"])) || "default";
}

/** Asking where a context leads would cost a command, and getting ready for ssh does no harm. */
function mayUseSsh(address: DockerAddress): boolean {
  return "host" in address ? address.host.startsWith("ssh://") : address.context !== "default";
}

/** A link, or the script of the package podman-docker, which adds a line of its own to the output of every command. */
function leadsToPodman(path: string): boolean {
  if (basename(realpathSync(path)).startsWith("podman")) return true;
  return Bun.file(path).size <= LONGEST_WRAPPER_BYTES && readFileSync(path, "utf8").includes("Docker CLI using podman");
}
