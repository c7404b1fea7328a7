import { existsSync } from "node:fs";
import * as v from "valibot";
import { unlessMissing } from "../../support/files.ts";
import type { Sandbox } from "../state/sandbox.ts";
import type { SandboxStore } from "../state/store.ts";
import { LogEntry } from "./entries.ts";

const POLL_MS = 100;
const Line = v.pipe(v.string(), v.parseJson(), LogEntry);

/** Reads a sandbox's logs in order, each call from where the last one ended. */
export class LogReader {
  private offset = 0;

  constructor(
    private readonly store: SandboxStore,
    private session = 1,
    private readonly lastSession = Number.POSITIVE_INFINITY,
  ) {}

  /** `sessionCount` leads past the sessions that have no log. */
  async *readNew(sessionCount = 0): AsyncIterable<LogEntry> {
    for (;;) {
      // Asked first: once the next log has begun, this one is complete.
      const hasNext = this.session < sessionCount || existsSync(this.store.log(this.session + 1));
      yield* await this.readOn();
      if (!hasNext || this.session >= this.lastSession) return;
      this.session++;
      this.offset = 0;
    }
  }

  /** Until the sandbox has no worker, or `signal` aborts. */
  async *follow(sandbox: Sandbox, signal?: AbortSignal): AsyncIterable<LogEntry> {
    for (; !signal?.aborted; await Bun.sleep(POLL_MS)) {
      const isOver = !sandbox.hasWorker() || existsSync(this.store.log(this.lastSession + 1));
      yield* this.readNew(sandbox.record.sessions.length);
      if (isOver) return;
    }
  }

  /** A line that a crash has cut, or of a kind that a later release has added, is passed over. */
  private async readOn(): Promise<LogEntry[]> {
    const bytes = await unlessMissing(Bun.file(this.store.log(this.session)).slice(this.offset).bytes());
    const whole = Buffer.from(bytes?.subarray(0, bytes.lastIndexOf(0x0a) + 1) ?? []);
    this.offset += whole.length;
    const parsed = whole
      .toString()
      .split("\n")
      .map((line) => v.safeParse(Line, line));
    return parsed.flatMap(({ success, output }) => (success ? output : []));
  }
}

/** The whole of the first prompt that a sandbox was given. */
export async function firstPrompt({ store, record }: Sandbox): Promise<string | undefined> {
  for await (const entry of new LogReader(store).readNew(record.sessions.length))
    if (entry.kind === "prompt") return entry.text;
  return record.sessions.find(({ task }) => task)?.task;
}
