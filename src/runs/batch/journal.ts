// What a repository's batches have done, so that the same command carries on, also when the sandboxes are gone.

import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import type { Stoppable } from "../../sandbox/session/stop-request.ts";
import { PatchlabError } from "../../support/errors.ts";
import { contentHash } from "../../support/hash.ts";
import { readJson, writePrivateJson } from "../../support/json.ts";
import { isLocked, tryLock } from "../../support/lock.ts";
import { stateFolder } from "../../support/paths.ts";
import { StoredReport } from "../report/last-run.ts";

const TaskEntry = v.object({
  formatVersion: v.literal(1),
  /** Of its prompt and its check. */
  taskKey: v.string(),
  /** Of the flags that decide what its sandbox holds. */
  optionsKey: v.string(),
  /** Null until its sandbox has been made. */
  id: v.nullable(v.string()),
  /** How many sessions the sandbox had before. */
  earlierSessions: v.number(),
  /** Once it has ended. */
  report: v.optional(StoredReport),
});
export type TaskEntry = v.InferOutput<typeof TaskEntry>;

const Ending = v.object({ formatVersion: v.literal(1), exitCode: v.number(), summary: v.string() });
export type BatchEnding = Omit<v.InferOutput<typeof Ending>, "formatVersion">;

const POLL_MS = 200;

export class Journal {
  private readonly folder: string;

  constructor(gitFolder: string) {
    this.folder = join(stateFolder(), "batches", contentHash(gitFolder));
  }

  /** A repository has one batch at a time, so `wait` and `stop` need no name for it. */
  async claim(): Promise<Disposable> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    const held = tryLock(this.path("running.lock"));
    if (held) return held;
    throw new PatchlabError("A batch is running in this repository", {
      hints: ["Wait for it with: patchlab wait --batch", "End it with: patchlab stop --batch"],
    });
  }

  get stoppable(): Stoppable {
    return { label: "the batch", requestPath: this.path("stop"), isRunning: () => isLocked(this.path("running.lock")) };
  }

  readTask(name: string): Promise<TaskEntry | undefined> {
    return readJson(TaskEntry, this.taskPath(name));
  }

  writeTask(name: string, entry: Omit<TaskEntry, "formatVersion">): Promise<void> {
    return writePrivateJson(this.taskPath(name), { formatVersion: 1, ...entry });
  }

  /** Once a batch has begun, this is how it has ended if it gets no further. */
  writeEnding(ending: BatchEnding): Promise<void> {
    return writePrivateJson(this.path("ending.json"), { formatVersion: 1, ...ending });
  }

  /** Of the latest batch, once it has ended. */
  async waitForEnding(signal?: AbortSignal): Promise<BatchEnding> {
    for (; this.stoppable.isRunning(); await Bun.sleep(POLL_MS)) signal?.throwIfAborted();
    const ending = await readJson(Ending, this.path("ending.json"));
    if (ending) return ending;
    throw new PatchlabError("This repository has had no batch");
  }

  private taskPath(name: string): string {
    return this.path(`task-${contentHash(name)}.json`);
  }

  private path(name: string): string {
    return join(this.folder, name);
  }
}
