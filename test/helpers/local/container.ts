import { cpSync, existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Container, ContainerOptions, ContainerState, MarkedProcesses } from "../../../src/engine/container.ts";
import { MissingImageError } from "../../../src/engine/images.ts";
import { OwnProgramRunner } from "../../../src/engine/own-programs.ts";
import type { Service } from "../../../src/engine/service.ts";
import { PatchlabError } from "../../../src/support/errors.ts";
import { stateFolder } from "../../../src/support/paths.ts";
import type { Child, PseudoTerminal, RunOptions, RunResult } from "../../../src/support/process.ts";
import { shellScript } from "../../../src/support/runner.ts";
import { trace } from "../../../src/support/trace.ts";
import { imageFolder, type LocalImage } from "./images.ts";
import { ProcessGroups, signalGroup } from "./process-groups.ts";
import { appendLog, type LogEntry, readRecord, writeRecord } from "./store.ts";

export interface ContainerRecord extends ContainerOptions {
  readonly stateFolder: string;
  readonly home: string;
  readonly isRunning: boolean;
  readonly isIsolated: boolean;
  readonly startedAt: string;
}

/**
 * A folder, and plain processes of the host. It confines nothing: limits and isolation are only noted.
 * The home's path in a command is turned into the folder's, so a test's commands must write only in `~` and `$TMPDIR`.
 */
export class LocalContainer extends OwnProgramRunner implements Container {
  protected override readonly longestStepMs = Number(process.env.LOCAL_LONGEST_STEP_MS ?? 200_000);
  /** What stands for `/`. */
  readonly files: string;
  readonly groups: ProcessGroups;
  private readonly folder: string;

  constructor(
    private readonly engineFolder: string,
    readonly name: string,
  ) {
    super();
    this.folder = join(engineFolder, "containers", name);
    this.files = join(this.folder, "files");
    this.groups = new ProcessGroups(join(this.folder, "groups"));
  }

  get record(): ContainerRecord | undefined {
    return readRecord(this.folder);
  }

  async create(options: ContainerOptions): Promise<void> {
    const source = imageFolder(this.engineFolder, options.image);
    const image = readRecord<LocalImage>(source);
    if (!image) throw new MissingImageError(options.image);
    if (this.record) throw new PatchlabError(`The name ${this.name} is in use`);
    this.log({ action: "create" });
    rmSync(this.folder, { recursive: true, force: true });
    if (existsSync(join(source, "files"))) copyFiles(join(source, "files"), this.files);
    else {
      for (const path of ["tmp", join(image.home, ".patchlab")]) mkdirSync(join(this.files, path), { recursive: true });
      // The tunnel finds its runtime here, which saves copying it.
      symlinkSync(process.execPath, join(this.files, image.home, ".patchlab/bun"));
    }
    writeRecord<ContainerRecord>(this.folder, {
      ...options,
      environment: { ...image.environment, ...options.environment },
      stateFolder: stateFolder(),
      home: image.home,
      isRunning: true,
      isIsolated: false,
      startedAt: crypto.randomUUID(),
    });
  }

  async state(): Promise<ContainerState | undefined> {
    const { record } = this;
    return record && { isRunning: record.isRunning, startedAt: record.startedAt, address: "", gateway: "" };
  }

  async wake(): Promise<ContainerState | undefined> {
    if (this.record?.isRunning === false) {
      this.log({ action: "start" });
      this.update({ isRunning: true, startedAt: crypto.randomUUID() });
    }
    return this.state();
  }

  async stop(): Promise<void> {
    this.update({ isRunning: false });
    await this.groups.kill();
  }

  async stopped(signal: AbortSignal): Promise<void> {
    while (this.record?.isRunning && !signal.aborted) await Bun.sleep(50);
  }

  async remove(): Promise<void> {
    if (this.record) this.log({ action: "remove" });
    await this.stop();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  async size(): Promise<number> {
    return 0;
  }

  async oomKills(): Promise<number> {
    return 0;
  }

  markedProcesses(mark: string): MarkedProcesses {
    return {
      start: (argv, options) => this.startMarked(mark, argv, options),
      attach: (argv, signal, terminal?: PseudoTerminal) => {
        const inherited = { stdin: "inherit", stdout: "inherit", stderr: "inherit" } as const;
        const child = this.spawn(mark, argv, { ...(terminal ? { terminal: terminal.options } : inherited), signal });
        if (child.terminal) terminal?.adopt(child.terminal);
        return child.exited;
      },
      stop: async () => {
        this.log({ action: "stop processes", mark });
        await this.groups.stop(mark);
        return true;
      },
    };
  }

  async endAllProcesses(): Promise<void> {
    this.log({ action: "end all" });
    await this.groups.kill();
    this.update({ startedAt: crypto.randomUUID() });
  }

  async startService({ name }: Service): Promise<void> {
    this.log({ action: "start service", mark: name });
  }

  async isolateNetwork(): Promise<void> {
    this.log({ action: "isolate" });
    this.update({ isIsolated: true });
  }

  async pointHostNameAtLoopback(): Promise<void> {}

  start(argv: readonly string[], options?: RunOptions): Child {
    return this.startMarked("", argv, options);
  }

  failure(_argv: readonly string[], { exitCode, stderr }: RunResult): Error {
    return new PatchlabError(`A step in ${this.name} exited with ${exitCode}\n${stderr}`.trimEnd());
  }

  private startMarked(mark: string, argv: readonly string[], { input, signal }: RunOptions = {}): Child {
    const stdin = typeof input === "string" ? Buffer.from(input) : (input ?? "ignore");
    return this.spawn(mark, argv, { stdin, stdout: "pipe", stderr: "pipe", signal });
  }

  private spawn<In extends Bun.Spawn.Writable, Out extends Bun.Spawn.Readable>(
    mark: string,
    argv: readonly string[],
    options: Bun.Spawn.SpawnOptions<In, Out, Out>,
  ): Bun.Subprocess<In, Out, Out> {
    const { record, files } = this;
    if (!record?.isRunning) return Bun.spawn(shellScript('echo "$1 is not running" >&2; exit 1', this.name), options);
    const input = options.stdin instanceof Uint8Array ? Buffer.from(options.stdin).toString("latin1") : undefined;
    this.log({ action: "run", mark, argv, input });
    trace(`${this.name} $ ${argv.join(" ").replace(/\n.*/s, "…")}`);
    const HOME = join(files, record.home);
    const own = { HOME, PATH: process.env.PATH, TMPDIR: join(files, "tmp"), GIT_CONFIG_NOSYSTEM: "1" };
    // Through a shell, so that a missing program is exit code 127.
    const command = shellScript('exec "$@"', ...argv.map((word) => relocated(word, record.home, files)));
    const env = { ...(mark ? record.environment : {}), ...own };
    const child = Bun.spawn(command, { ...options, cwd: HOME, env, detached: true });
    this.groups.add(mark, child);
    // An engine's client closes its pipes when it is ended, whoever holds them inside.
    if (!mark) options.signal?.addEventListener("abort", () => signalGroup(child.pid, "SIGKILL"));
    return child;
  }

  private update(changes: Partial<ContainerRecord>): void {
    const { record } = this;
    if (record) writeRecord(this.folder, { ...record, ...changes });
  }

  private log(entry: Omit<LogEntry, "name">): void {
    if (entry.action !== "run") trace(`${this.name}: ${entry.action}`);
    appendLog(this.engineFolder, { ...entry, name: this.name });
  }
}

export function copyFiles(from: string, to: string): void {
  cpSync(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
}

/** Moves the home into `files`, and also `/` where a manifest's artifacts are packed and unpacked. */
function relocated(word: string, home: string, files: string): string {
  const start = new RegExp(`(?<![\\w./-])(?=${RegExp.escape(home)}\\b)|^(?=/$)|(?<=-C )(?=/ )|(?<=-e ")(?=/\\$)`, "g");
  return word.replace(start, () => files);
}
