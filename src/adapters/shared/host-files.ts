// The user's files that a tool takes along, and where each lies in the container.

import { statSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { FileSet } from "../../support/file-set.ts";
import { isInside } from "../../support/files.ts";
import { readWhole } from "../../support/read-file.ts";
import { holdsLogin, isSecretFile, MAY_HOLD_LOGIN } from "../../workspace/scope.ts";
import { CONTAINER_HOME } from "./container.ts";

/** From the container's home, for what has no fixed place. */
export const ELSEWHERE = ".patchlab/host";

/** A host folder, and its fixed place in the container's home. */
export type Place = readonly [hostPath: string, staged: string];

export class HostFiles {
  readonly files = new FileSet();
  /** Secret files that were passed over: their host paths, by staged path. */
  private readonly secrets = new Map<string, string>();

  constructor(
    readonly home: string,
    readonly places: readonly Place[],
    private readonly copiesSecrets = false,
  ) {}

  /** Host paths of the secret files that stay behind. */
  get withheld(): string[] {
    return [...this.secrets].flatMap(([staged, hostPath]) => (this.files.has(staged) ? [] : hostPath));
  }

  /** Stages a file or folder that the user has named. Returns whether it exists. */
  async bring(hostPath: string): Promise<boolean> {
    const path = this.stagedPath(hostPath);
    return this.files.has(path) || this.bringFolder(hostPath, path);
  }

  async bringUnlessSecret(hostPath: string): Promise<boolean> {
    return !this.withholds(hostPath, this.stagedPath(hostPath)) && this.bring(hostPath);
  }

  /** Nobody has named the files inside a folder, so the secret ones stay behind. */
  bringFolder(hostPath: string, staged: string, skip?: (child: string) => boolean): Promise<boolean> {
    return this.files.addFromHost(
      hostPath,
      staged,
      (child) =>
        basename(child) === ".git" || skip?.(child) || this.withholds(join(hostPath, child), join(staged, child)),
    );
  }

  containerPath(hostPath: string): string {
    return join(CONTAINER_HOME, this.stagedPath(hostPath));
  }

  stagedPath(hostPath: string): string {
    const place = this.places.find(([folder]) => isInside(folder, hostPath));
    return place ? join(place[1], relative(place[0], hostPath)) : join(ELSEWHERE, hostPath);
  }

  /** Whether a host path is outside the folders that the tool reads by itself. */
  isElsewhere(hostPath: string): boolean {
    return isInside(ELSEWHERE, this.stagedPath(hostPath));
  }

  private withholds(hostPath: string, staged: string): boolean {
    // A package's certificates and fixtures are public, and it may not work without them.
    if (this.copiesSecrets || staged.includes("/node_modules/")) return false;
    const mayBeSecret = isSecretFile(hostPath) || MAY_HOLD_LOGIN.test(hostPath);
    // A folder called .env is a Python environment.
    if (!mayBeSecret || !statSync(hostPath, { throwIfNoEntry: false })?.isFile()) return false;
    if (MAY_HOLD_LOGIN.test(hostPath) && !holdsLogin(readWhole(hostPath).toString())) return false;
    this.secrets.set(staged, hostPath);
    return true;
  }
}
