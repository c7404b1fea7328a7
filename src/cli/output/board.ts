// The tasks of a batch at work: a line each, redrawn in place on a terminal, and plain lines elsewhere.

import type { BatchTask, TaskWatcher } from "../../runs/batch/task.ts";
import type { AppEvent } from "../../support/events.ts";
import { Events } from "../../support/events.ts";
import { formatDuration } from "../../support/text.ts";
import { showLiveLines } from "./live-lines.ts";
import { backlog, canRedraw, log } from "./log.ts";

const WIDEST_LABEL = 40;

interface Row {
  readonly label: string;
  readonly startedAt: number;
  text: string;
}

export class Board implements Disposable {
  private readonly running = new Set<Row>();
  private readonly width: number;
  private total: number;
  private ended = 0;
  private failed = 0;
  private lines?: Disposable;

  constructor(labels: readonly string[]) {
    this.total = labels.length;
    this.width = Math.min(WIDEST_LABEL, Math.max(...labels.map((label) => label.length)));
  }

  /** When some of the tasks are done already. */
  expect(count: number): void {
    this.total = count;
  }

  /** The board appears when the first task starts, after any question to the user. */
  watch({ label }: BatchTask): TaskWatcher {
    const isLive = canRedraw();
    if (isLive) this.lines ??= showLiveLines(() => this.draw());
    const row: Row = { label: label.padEnd(this.width), startedAt: performance.now(), text: "starting" };
    this.running.add(row);
    const show = ({ kind, message }: AppEvent): void => {
      const lines = kind === "step ended" ? [] : message.split("\n").filter((line) => line.trim());
      if (isLive) row.text = lines[0] ?? row.text;
      else for (const line of lines) log.info(`${row.label} | ${line}`);
    };
    return {
      events: new Events(show, backlog),
      finish: ({ status, exitCode, attempts }) => {
        this.running.delete(row);
        this.ended++;
        if (exitCode !== 0) this.failed++;
        // Those that never start may be hundreds, and the summary has the reason.
        if (attempts.length > 0) log.info(`${row.label} | ${status}`);
      },
    };
  }

  [Symbol.dispose](): void {
    this.lines?.[Symbol.dispose]();
  }

  private draw(): string[] {
    const { running, ended, failed, total } = this;
    const rows = [...running].slice(0, Math.max(1, process.stderr.rows - 3)).map(describeRow);
    const counts = [`${ended} of ${total} done`, failed > 0 && `${failed} not passed`, `${running.size} working`];
    return [...rows, counts.filter(Boolean).join(", ")];
  }
}

function describeRow({ label, text, startedAt }: Row): string {
  const elapsedMs = performance.now() - startedAt;
  return `${label} ${(elapsedMs < 1000 ? "" : formatDuration(elapsedMs)).padStart(6)}  ${text}`;
}
