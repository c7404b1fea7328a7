// A Debian release's Docker or Podman, apart from this machine's own. `box.bash` says how.
import { existsSync, readFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { PatchlabError } from "../../src/support/errors.ts";
import type { Environment } from "../../src/support/process.ts";
import { startDaemon } from "./daemon.ts";
import { clientFolder, installRelease, type Release, rootFolder } from "./debian.ts";
import { isDebianRoot, requirePrograms } from "./packages.ts";

export type BoxKind = "current" | "classic" | "rootless" | "podman" | "podman-rootless";

/** As `box.bash` has it: an address of every box that its containers reach, unless they are locked. */
export const OUTSIDE_ADDRESS = "10.77.1.1";

export class Box {
  readonly release: Release;

  constructor(
    readonly kind: BoxKind,
    readonly folder: string,
  ) {
    this.release = kind === "classic" ? 12 : 13;
  }

  get host(): string {
    return `unix://${this.folder}/share/docker.sock`;
  }

  get env(): Environment {
    return {
      DOCKER_HOST: this.host,
      DOCKER_CONTEXT: undefined,
      // With this, a client that cannot find buildx fails, where it would quietly use the legacy builder.
      DOCKER_BUILDKIT: this.kind === "classic" ? undefined : "1",
      PATH: `${clientFolder(this.release)}:${process.env.PATH}`,
    };
  }

  /** The start of a command that runs in some of the namespaces of the running box, such as `--net`. */
  enter(...namespaces: readonly string[]): string[] {
    return ["nsenter", `--target=${readFileSync(join(this.folder, "pid"), "utf8").trim()}`, ...namespaces];
  }

  /** The engine runs until the result is disposed of, or this process ends. It can mount from `sharedFolders`. */
  async start(sharedFolders: readonly string[]): Promise<AsyncDisposable> {
    await mkdir(this.folder, { recursive: true });
    const script = join(import.meta.dir, "box.bash");
    const argv = ["bash", script, this.kind, this.folder, rootFolder(this.release), ...sharedFolders];
    const daemon = await startDaemon(argv, this.env, join(this.folder, "dockerd.log"));
    return {
      [Symbol.asyncDispose]: async () => {
        await daemon.stdin.end();
        await daemon.exited;
      },
    };
  }
}

/** Holds, as JSON, why each release cannot run here. The tests have no network, so they are told. */
export const MISSING_BOXES_VARIABLE = "PATCHLAB_TEST_MISSING_BOXES";

/** Installs what a box of this release needs, or says why this machine cannot run one. */
export async function prepareBoxes(release: Release): Promise<void> {
  if (!isDebianRoot()) throw new PatchlabError("it needs root on Debian");
  if (!existsSync("/sys/fs/cgroup/memory/memory.limit_in_bytes")) throw new PatchlabError("it needs cgroup v1");
  await requirePrograms({ nsenter: "util-linux" });
  await installRelease(release);
}
