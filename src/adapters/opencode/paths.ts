// Where things are in the container.

export const CONTAINER_HOME = "/home/patchlab";
export const EXECUTABLE = "/usr/local/bin/opencode";
