import { currentDockerAddress } from "./docker/command.ts";
import { DockerEngine } from "./docker/engine.ts";
import type { Engines } from "./engine.ts";

/** The only place that names a kind of engine. */
export const ENGINES: Engines = {
  currentAddress: currentDockerAddress,
  open: (address) => new DockerEngine(address),
};
