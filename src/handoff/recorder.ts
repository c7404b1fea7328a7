import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { messageOf } from "../support/errors.ts";
import { reportFailure } from "./guard.ts";
import type { Settings } from "./settings.ts";
import { changesSince, type FileSnapshot, takeSnapshot } from "./snapshot.ts";
import { locateTurnLog, saveTurn } from "./turn-log.ts";
import { TURN_FORMAT_VERSION, type Turn } from "./turns.ts";
import type { Repository, Workspace } from "./workspace.ts";

export interface TurnStart {
  readonly sessionID: string;
  readonly messageID: string;
  readonly model: string;
  readonly agent: string;
  readonly request: string;
}

interface OpenTurn {
  readonly workspace: Workspace;
  readonly turn: Turn;
  readonly scratch: Promise<string>;
  readonly snapshots: readonly { readonly repository: Repository; readonly before: Promise<FileSnapshot> }[];
}

type Outcome = Pick<Turn, "diffStats" | "error">;

const GIT_TIMEOUT_MS = 5000;

/** Records each turn and the files it changed, in the background. */
export class TurnRecorder {
  private readonly open = new Map<string, OpenTurn>();
  private reading: Promise<unknown> = Promise.resolve();
  private saving: Promise<void> = Promise.resolve();

  constructor(private readonly settings: Settings) {}

  start(workspace: Workspace, start: TurnStart): void {
    this.finish(start.sessionID);
    const turn = { formatVersion: TURN_FORMAT_VERSION, ...start, createdAt: new Date().toISOString(), diffStats: [] };
    const deadline = AbortSignal.timeout(GIT_TIMEOUT_MS);
    const scratch = mkdtemp(join(tmpdir(), "patchlab-turn-"));
    const snapshots = workspace.repositories.map((repository, index) => ({
      repository,
      before: scratch.then((folder) => takeSnapshot(repository.path, join(folder, String(index)), deadline)),
    }));
    this.track(snapshots.map(({ before }) => before));
    this.open.set(start.sessionID, { workspace, turn, scratch, snapshots });
    // Saved now as well, so that a turn that is killed still leaves its request.
    this.save(workspace, turn, { diffStats: [], error: "the turn did not finish" });
  }

  finish(sessionID: string): void {
    const open = this.open.get(sessionID);
    if (!open) return;
    this.open.delete(sessionID);
    const outcome = measure(open);
    this.track([outcome]);
    this.save(open.workspace, open.turn, outcome);
  }

  async finishAll(): Promise<void> {
    for (const sessionID of [...this.open.keys()]) this.finish(sessionID);
    await this.saving;
  }

  /** Resolves when files may change again without being credited to the wrong turn. */
  async filesRead(): Promise<void> {
    await this.reading;
  }

  saved(): Promise<void> {
    return this.saving;
  }

  private track(readings: readonly Promise<unknown>[]): void {
    this.reading = Promise.allSettled([this.reading, ...readings]).then(() => {});
  }

  private save({ root }: Workspace, turn: Turn, outcome: Outcome | Promise<Outcome>): void {
    const write = async (): Promise<void> => {
      const complete = { ...turn, ...(await outcome) };
      const log = await locateTurnLog(root, AbortSignal.timeout(GIT_TIMEOUT_MS), this.settings.turnLogPath);
      await saveTurn(log, complete);
    };
    this.saving = this.saving.then(write).catch(reportFailure);
  }
}

async function measure({ workspace, scratch, snapshots }: OpenTurn): Promise<Outcome> {
  let error: string | undefined;
  const perRepository = snapshots.map(async ({ repository: { name, path }, before }) => {
    try {
      const changes = await changesSince(await before, AbortSignal.timeout(GIT_TIMEOUT_MS));
      return changes.map((change) => ({ name, ...change, path: join(relative(workspace.root, path), change.path) }));
    } catch (cause) {
      error ??= `${name}: ${messageOf(cause)}`;
      return [];
    }
  });
  const diffStats = (await Promise.all(perRepository)).flat();
  await scratch.then((folder) => rm(folder, { recursive: true, force: true })).catch(reportFailure);
  return { diffStats, error };
}
