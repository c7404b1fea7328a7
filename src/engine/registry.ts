import { DOCKER_KINDS } from "./docker/kinds.ts";
import type { Engines } from "./engine.ts";
import { createEngines } from "./kinds.ts";
import { kubernetesKind } from "./kubernetes/kind.ts";

/** The only place that names the kinds of engine. A cluster has its images built by one of the others. */
export const ENGINES: Engines = createEngines([...DOCKER_KINDS, kubernetesKind(createEngines(DOCKER_KINDS))]);
