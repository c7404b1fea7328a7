// What the containers of all built-in agents have in common, so that a sandbox can change its tool.
import { PatchlabError } from "../../support/errors.ts";

export const CONTAINER_USER = "patchlab";
export const CONTAINER_HOME = "/home/patchlab";
/** For a project that suggests no other. */
export const DEFAULT_BASE_IMAGE = "node:22-slim";

/** Variables of which the container has its own. */
export const CONTAINER_OWNED = /^(HOME|USER|PATH|PWD|SHELL|TMPDIR|XDG_.*)$/;

const ARCHITECTURES: Readonly<Record<string, "x64" | "arm64">> = { amd64: "x64", arm64: "arm64" };

/** The engine's architecture, as the names of npm packages have it. */
export function npmArchitecture(displayName: string, architecture: string): "x64" | "arm64" {
  const cpu = ARCHITECTURES[architecture];
  if (!cpu) throw new PatchlabError(`${displayName} has no build for the engine's architecture, ${architecture}`);
  return cpu;
}
