import { existsSync } from "node:fs";
import { mkdir, readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import type { Events } from "../../support/events.ts";
import { readText, unlessMissing } from "../../support/files.ts";
import { parseValue, readJson } from "../../support/json.ts";
import { lock } from "../../support/lock.ts";
import { stateFolder } from "../../support/paths.ts";
import { temporaryFolder, temporaryPath } from "../../support/temporary.ts";
import { trace } from "../../support/trace.ts";
import { migrate, Versioned } from "./migrations.ts";
import { SandboxRecord } from "./record.ts";

type StoredName =
  | "sandbox.json"
  | "state.lock"
  | "session.lock"
  | "use.lock"
  | "context"
  | "copies"
  | "tool-state.tar"
  | "report.json"
  | "progress.json"
  | "terminal.sock"
  | "stop";

export function isSandboxId(word: string): boolean {
  return /^[0-9a-f]{8}$/.test(word);
}

/** A sandbox's folder on the host. */
export class SandboxStore {
  readonly folder: string;

  constructor(readonly id: string) {
    this.folder = join(stateFolder(), id);
  }

  /** The folder appears with its lock taken, so that `gc` can tell a sandbox in the making from a killed one's remains. */
  static async create(): Promise<{ store: SandboxStore; held: Disposable }> {
    await mkdir(stateFolder(), { recursive: true });
    await using draft = await temporaryFolder(stateFolder());
    using stack = new DisposableStack();
    stack.use(await lock(join(draft.path, "state.lock")));
    const store = new SandboxStore(crypto.randomUUID().slice(0, 8));
    await rename(draft.path, store.folder);
    return { store, held: stack.move() };
  }

  /** The folders that we made, with a record or without. */
  static async list(): Promise<SandboxStore[]> {
    const names = (await unlessMissing(readdir(stateFolder()))) ?? [];
    const stores = names.filter(isSandboxId).map((name) => new SandboxStore(name));
    return stores.filter((store) => existsSync(store.path("state.lock")));
  }

  path(name: StoredName): string {
    return join(this.folder, name);
  }

  log(session: number): string {
    return join(this.folder, `session-${session}.jsonl`);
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

  /** A record that is no JSON at all, as a power cut can leave it. A newer patchlab's is not damaged. */
  async isDamaged(): Promise<boolean> {
    const text = await readText(this.path("sandbox.json"));
    return text !== undefined && !v.is(v.pipe(v.string(), v.parseJson(), Versioned), text);
  }

  /** In one step, so that no command finds a part of it. */
  async remove(): Promise<void> {
    const removed = temporaryPath(stateFolder());
    await unlessMissing(rename(this.folder, removed));
    trace(`Removing ${this.folder}`);
    await rm(removed, { recursive: true, force: true, maxRetries: 3 });
  }
}
