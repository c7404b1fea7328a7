import { existsSync, statSync, utimesSync } from "node:fs";
import type { Container } from "../../engine/container.ts";
import type { Engine } from "../../engine/engine.ts";
import { PatchlabError } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import { writePrivateJson } from "../../support/json.ts";
import { isLocked, tryLock, trySharedLock } from "../../support/lock.ts";
import { Repository } from "../../workspace/repository.ts";
import type { ContainerRepository } from "../../workspace/transfer.ts";
import type { App } from "../app.ts";
import type { RepositoryRecord, SandboxRecord } from "./record.ts";
import { SandboxStore } from "./store.ts";

/** One of a sandbox's repositories, on the host and in the container. */
export interface SandboxRepository {
  readonly index: number;
  readonly record: RepositoryRecord;
  readonly repository: Repository;
  readonly inside: ContainerRepository;
  readonly refusedPatchPath: string;
}

/** What a sandbox has in common with its locked handles. */
interface SharedState {
  record: SandboxRecord;
  /** How often we hold the session: a run keeps its first claim through its later sessions. */
  claims: number;
}

export function containerName(id: string): string {
  return `patchlab-${id}`;
}

/** A sandbox as it was last read. To change it, `lock` it. */
export class Sandbox {
  readonly id: string;
  readonly store: SandboxStore;
  readonly engine: Engine;
  readonly container: Container;

  protected constructor(
    readonly app: App,
    protected readonly state: SharedState,
  ) {
    this.id = state.record.id;
    this.store = new SandboxStore(this.id);
    this.engine = app.engines.open(state.record.engine);
    this.container = this.engine.container(containerName(this.id));
  }

  static of(app: App, record: SandboxRecord): Sandbox {
    return new Sandbox(app, { record, claims: 0 });
  }

  get record(): SandboxRecord {
    return this.state.record;
  }

  /** What the user calls it, for messages and for commands to copy. */
  get label(): string {
    return this.record.name ?? this.id;
  }

  get events(): Events {
    return this.app.events;
  }

  /** The first is where the agent starts. */
  get repositories(): SandboxRepository[] {
    return this.record.repositories.map((record, index) => ({
      index,
      record,
      repository: new Repository(worktreeOf(record), this.store.objects(index)),
      inside: { container: this.container, path: record.containerPath },
      refusedPatchPath: this.store.refusedPatch(index),
    }));
  }

  /** When a session or a command of the user's own last ran in it, in milliseconds. */
  get lastUse(): number {
    const session = this.record.sessions.at(-1);
    const entered = statSync(this.store.path("use.lock"), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return Math.max(entered, Date.parse(session?.endedAt ?? session?.startedAt ?? this.record.createdAt));
  }

  /** Guards the record, the branches and the container's life. Never held while the agent works. */
  async lock(): Promise<LockedSandbox> {
    const gone = new PatchlabError(`Sandbox ${this.id} has been destroyed`);
    if (!existsSync(this.store.folder)) throw gone;
    using stack = new DisposableStack();
    stack.use(await this.store.lock(this.events));
    const current = await this.store.read();
    if (!current) throw gone;
    this.state.record = current;
    return new LockedSandbox(this, this.state, stack.move());
  }

  /** Whether another patchlab process is running the agent. */
  isBusyElsewhere(): boolean {
    return this.record.sessions.at(-1)?.status === "running" && this.hasWorker();
  }

  /** Whether another process holds the session, which it does from before its start until all is stored. */
  hasWorker(): boolean {
    return this.state.claims === 0 && isLocked(this.store.path("session.lock"));
  }
}

/** The only way to change a sandbox's record. Disposing of it frees the lock. */
export class LockedSandbox extends Sandbox implements Disposable {
  private lastWrite: Promise<unknown> = Promise.resolve();

  constructor(
    /** The same sandbox, for use once the lock is freed. */
    readonly unlocked: Sandbox,
    state: SharedState,
    private held: Disposable | undefined,
  ) {
    super(unlocked.app, state);
  }

  /** For a new sandbox, whose record is first stored by `update`. `held` is the store's lock. */
  static unsaved(app: App, record: SandboxRecord, held: Disposable): LockedSandbox {
    const state = { record, claims: 0 };
    return new LockedSandbox(new Sandbox(app, state), state, held);
  }

  update(changes: Partial<SandboxRecord>): Promise<void> {
    if (!this.held) throw new Error(`The lock on sandbox ${this.id} has been freed`);
    this.state.record = { ...this.record, ...changes };
    // One at a time, so that the file ends up with the latest record.
    const write = this.lastWrite.then(() => writePrivateJson(this.store.path("sandbox.json"), this.record));
    this.lastWrite = write.catch(() => {});
    return write;
  }

  updateRepository(index: number, changes: Partial<RepositoryRecord>): Promise<void> {
    const repositories = this.record.repositories.map((one, at) => (at === index ? { ...one, ...changes } : one));
    return this.update({ repositories });
  }

  /** By an earlier session of our own run. */
  get isClaimed(): boolean {
    return this.state.claims > 0;
  }

  /** Held for as long as the agent runs, and freed by the kernel if we are killed. */
  claimSession(): Disposable {
    const held = this.state.claims === 0 ? tryLock(this.store.path("session.lock")) : undefined;
    if (this.state.claims === 0 && !held) throw sessionRunning(this);
    this.state.claims++;
    return {
      [Symbol.dispose]: () => {
        this.state.claims--;
        held?.[Symbol.dispose]();
      },
    };
  }

  /** Held while a command of the user's own runs in the container, which keeps `gc` away. */
  claimUse(): Disposable {
    const path = this.store.path("use.lock");
    const held = trySharedLock(path);
    const noteTime = (): void => void (existsSync(path) && utimesSync(path, new Date(), new Date()));
    noteTime();
    return {
      [Symbol.dispose]() {
        noteTime();
        held?.[Symbol.dispose]();
      },
    };
  }

  /** For a step that would pull the files or the container from under it. */
  requireUnused(): void {
    if (!this.isInUse()) return;
    throw new PatchlabError(`A command of yours is running in sandbox ${this.label}`, {
      hints: ["Leave its shell, or wait for it to end"],
    });
  }

  isInUse(): boolean {
    const path = this.store.path("use.lock");
    if (!existsSync(path)) return false;
    using free = tryLock(path);
    return free === undefined;
  }

  [Symbol.dispose](): void {
    this.held?.[Symbol.dispose]();
    this.held = undefined;
  }
}

export function sessionRunning({ label }: Sandbox): PatchlabError {
  return new PatchlabError(`Sandbox ${label} has a session running`, {
    hints: [`Join it with: patchlab attach ${label}`, `End it with: patchlab stop ${label}`],
  });
}

/** A linked worktree may have been removed since, and then the repository's main one stands in. */
function worktreeOf({ root, gitFolder }: RepositoryRecord): string {
  return existsSync(root) ? root : gitFolder.replace(/\/\.git$/, "");
}
