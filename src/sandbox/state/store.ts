import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Events } from "../../support/events.ts";
import { parseValue, readJson } from "../../support/json.ts";
import { lock } from "../../support/lock.ts";
import { stateFolder } from "../../support/paths.ts";
import { migrate, Versioned } from "./migrations.ts";
import { SandboxRecord } from "./record.ts";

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

  lock(events: Events): Promise<Disposable> {
    return lock(this.path("state.lock"), () => events.info(`Waiting for another command on ${this.id}`));
  }

  /** Nothing for a folder that is not ours. */
  async read(): Promise<SandboxRecord | undefined> {
    const path = this.path("sandbox.json");
    const stored = await readJson(Versioned, path);
    return stored && parseValue(SandboxRecord, migrate(stored, path), path);
  }

  remove(): Promise<void> {
    return rm(this.folder, { recursive: true, force: true });
  }
}
