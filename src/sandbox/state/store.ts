import { join } from "node:path";
import * as v from "valibot";
import { log } from "../../cli/output/log.ts";
import { PatchlabError } from "../../support/errors.ts";
import { readText } from "../../support/files.ts";
import { parseJson, writePrivateJson } from "../../support/json.ts";
import { lock } from "../../support/lock.ts";
import { stateFolder } from "../../support/paths.ts";
import { FORMAT_VERSION, SandboxRecord } from "./record.ts";

/** A sandbox's folder on the host. */
export class SandboxStore {
  readonly folder: string;

  constructor(readonly id: string) {
    this.folder = join(stateFolder(), id);
  }

  path(name: "sandbox.json" | "state.lock" | "session.lock" | "context" | "copies" | "tool-state.tar"): string {
    return join(this.folder, name);
  }

  staging(tool: string): string {
    return join(this.folder, `${tool}-staging`);
  }

  objects(repositoryIndex: number): string {
    return join(this.folder, `objects-${repositoryIndex + 1}`);
  }

  refusedPatch(repositoryIndex: number): string {
    return join(this.folder, `refused-${repositoryIndex + 1}.patch`);
  }

  lock(): Promise<Disposable> {
    return lock(this.path("state.lock"), () => log.info(`Waiting for another command on ${this.id}`));
  }

  /** Nothing for a folder that is not ours. */
  async read(): Promise<SandboxRecord | undefined> {
    const path = this.path("sandbox.json");
    const text = await readText(path);
    if (text === undefined) return undefined;
    if (parseJson(v.object({ formatVersion: v.number() }), text, path).formatVersion > FORMAT_VERSION) {
      throw new PatchlabError(`${path} was written by a newer patchlab`, { hints: ["Upgrade patchlab to open it"] });
    }
    return parseJson(SandboxRecord, text, path);
  }

  write(record: SandboxRecord): Promise<void> {
    return writePrivateJson(this.path("sandbox.json"), record);
  }
}
