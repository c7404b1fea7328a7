// A status line for each candidate of a comparison: redrawn in place on a terminal, and plain lines elsewhere.

import type { CandidateWatcher } from "../../runs/compare/compare.ts";
import { Events } from "../../support/events.ts";
import { formatDuration } from "../../support/text.ts";
import { showLiveLines } from "./live-lines.ts";
import { backlog, canRedraw, log } from "./log.ts";

interface Row {
  readonly label: string;
  text: string;
  startedAt?: number;
  durationMs?: number;
}

export class Board implements Disposable {
  private readonly rows: Row[];
  private readonly isLive: boolean;
  private lines?: Disposable;

  constructor(names: readonly string[]) {
    const width = Math.max(...names.map((name) => name.length));
    this.rows = names.map((name) => ({ label: name.padEnd(width), text: "waiting" }));
    this.isLive = canRedraw() && names.length < process.stderr.rows;
  }

  /** The board appears when the first candidate starts, after any question to the user. */
  watch(index: number): CandidateWatcher {
    if (this.isLive) this.lines ??= showLiveLines(() => this.rows.map(describeRow));
    const row = this.rows[index] ?? { label: "", text: "" };
    const show = (message: string): void => {
      const lines = message.split("\n").filter((line) => line.trim());
      if (this.isLive) row.text = lines[0] ?? row.text;
      else for (const line of lines) log.info(`${row.label} | ${line}`);
    };
    row.startedAt = performance.now();
    show("working");
    return {
      events: new Events(({ message }) => show(message), backlog),
      finish({ status, durationMs }) {
        row.durationMs = durationMs;
        show(status);
      },
    };
  }

  [Symbol.dispose](): void {
    this.lines?.[Symbol.dispose]();
  }
}

function describeRow({ label, text, startedAt, durationMs }: Row): string {
  const elapsedMs = durationMs ?? (startedAt === undefined ? 0 : performance.now() - startedAt);
  const time = elapsedMs < 1000 ? "" : formatDuration(elapsedMs);
  return `${label} ${time.padStart(6)}  ${text}`;
}
