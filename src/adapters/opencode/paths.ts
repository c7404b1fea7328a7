/** In the container. */
export const EXECUTABLE = "/usr/local/bin/opencode";
