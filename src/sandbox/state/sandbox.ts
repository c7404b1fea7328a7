import { existsSync } from "node:fs";
import { posix } from "node:path";
import { Engine } from "../../engine/docker/command.ts";
import { Container } from "../../engine/docker/container.ts";
import { PatchlabError } from "../../support/errors.ts";
import { isInside } from "../../support/files.ts";
import { tryLock } from "../../support/lock.ts";
import type { Project } from "../../tools/tool.ts";
import { readFiles } from "../../workspace/objects.ts";
import { Repository } from "../../workspace/repository.ts";
import type { ContainerRepository } from "../../workspace/transfer.ts";
import type { RepositoryRecord, SandboxRecord } from "./record.ts";
import { SandboxStore } from "./store.ts";

/** One of a sandbox's repositories, on both sides. */
export interface SandboxRepository {
  readonly record: RepositoryRecord;
  readonly repository: Repository;
  readonly copy: ContainerRepository;
  readonly refusedPatchPath: string;
}

export function containerName(id: string): string {
  return `patchlab-${id}`;
}

export class Sandbox {
  readonly id: string;
  readonly store: SandboxStore;
  readonly container: Container;
  private holdsSession = false;

  constructor(public record: SandboxRecord) {
    this.id = record.id;
    this.store = new SandboxStore(record.id);
    this.container = new Container(new Engine(record.engine), containerName(record.id));
  }

  /** The first is where the agent starts. */
  get members(): [SandboxRepository, ...SandboxRepository[]] {
    const toMember = (record: RepositoryRecord, index: number): SandboxRepository => ({
      record,
      repository: new Repository(worktreeOf(record), this.store.objects(index)),
      copy: { container: this.container, path: record.containerPath },
      refusedPatchPath: this.store.refusedPatch(index),
    });
    const [first, ...others] = this.record.repositories;
    return [toMember(first, 0), ...others.map((record, index) => toMember(record, index + 1))];
  }

  get workingFolder(): string {
    return this.record.plan.workingFolder;
  }

  /** The repository that the agent starts in. Above several, it starts in none, and finds no files. */
  get project(): Project {
    const [{ record, repository }] = this.members;
    const { root: hostRoot, containerPath } = record;
    const repairAdvice =
      this.record.isContainerFilled || this.record.sessions.length > 0
        ? `It is the sandbox's copy of the file. Correct it there with: patchlab shell ${this.id}`
        : "Correct the file and try again";
    if (!isInside(containerPath, this.workingFolder)) {
      return {
        hostRoot: this.store.folder,
        containerRoot: this.workingFolder,
        folder: "",
        repairAdvice,
        readFiles: async () => new Map(),
      };
    }
    return {
      hostRoot,
      containerRoot: containerPath,
      folder: posix.relative(containerPath, this.workingFolder),
      repairAdvice,
      readFiles: (paths, pattern) => readFiles(repository.git, record.work.innerTip, paths, pattern),
    };
  }

  /** Guards the record, the branches and the container's life. CachedCommit briefly, never while the agent works. */
  async lock(): Promise<Disposable> {
    const gone = new PatchlabError(`Sandbox ${this.id} has been destroyed`);
    if (!existsSync(this.store.folder)) throw gone;
    using stack = new DisposableStack();
    stack.use(await this.store.lock());
    const current = await this.store.read();
    if (!current) throw gone;
    this.record = current;
    return stack.move();
  }

  /** CachedCommit for as long as the agent runs, and freed by the kernel if we are killed. Take `lock` first. */
  claimSession(): Disposable {
    const held = tryLock(this.store.path("session.lock"));
    if (!held) {
      throw new PatchlabError(`Sandbox ${this.id} has a session running`, {
        hints: ["Wait for it to end, or stop it with Ctrl-C in its terminal"],
      });
    }
    this.holdsSession = true;
    return {
      [Symbol.dispose]: () => {
        this.holdsSession = false;
        held[Symbol.dispose]();
      },
    };
  }

  /** Whether another patchlab process is running the agent. */
  isBusyElsewhere(): boolean {
    if (this.holdsSession || this.record.sessions.at(-1)?.status !== "running") return false;
    using free = tryLock(this.store.path("session.lock"));
    return free === undefined;
  }

  requireRepositories(): void {
    const missing = this.record.repositories.find(({ gitFolder }) => !existsSync(gitFolder));
    if (!missing) return;
    throw new PatchlabError(`The repository of sandbox ${this.id} is no longer at ${missing.root}`, {
      hints: [`Move it back, or give the sandbox up with: patchlab destroy ${this.id} --force`],
    });
  }

  save(): Promise<void> {
    return this.store.write(this.record);
  }
}

/** A linked worktree may have been removed since, and then the repository's main one stands in. */
function worktreeOf({ root, gitFolder }: RepositoryRecord): string {
  return existsSync(root) ? root : gitFolder.replace(/\/\.git$/, "");
}
