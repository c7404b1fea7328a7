export { CONTAINER_HOME } from "../shared/container.ts";

/** In the container. */
export const EXECUTABLE = "/usr/local/bin/opencode";
