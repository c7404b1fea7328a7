import { DOCKER_KINDS } from "./docker/kinds.ts";
import type { Engines } from "./engine.ts";
import { createEngines } from "./kinds.ts";

/** The only place that names the kinds of engine. */
export const ENGINES: Engines = createEngines([...DOCKER_KINDS]);
