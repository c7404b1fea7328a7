import type { EngineKind } from "../engine.ts";
import { engineKind } from "../kinds.ts";
import { currentDockerAddress, DockerAddress } from "./command.ts";
import { DockerEngine } from "./engine.ts";

const DOCKER: EngineKind = engineKind({
  name: "docker",
  address: DockerAddress,
  isInstalled: () => Bun.which("docker") !== null,
  currentAddress: currentDockerAddress,
  open: (address) => new DockerEngine(address),
});

export { DOCKER };

/** Those that have Docker's command line, in the order of preference. */
export const DOCKER_KINDS: readonly [EngineKind, ...EngineKind[]] = [DOCKER];
