// A status line for each candidate: redrawn in place on a terminal, and plain lines elsewhere.
import { LogLevels } from "consola/core";
import type { Report } from "../../runs/report/report.ts";
import { formatDuration } from "../../runs/report/wording.ts";
import type { Narrator } from "../../runs/request.ts";
import { stripControlCodes } from "../../support/text.ts";
import { log, usesColour } from "./log.ts";

export interface StatusLine extends Narrator {
  finish(report: Report): void;
}

interface Row {
  readonly label: string;
  text: string;
  startedAt?: number;
  durationMs?: number;
}

const REDRAW_MS = 200;

export class Board implements Disposable {
  private readonly rows: Row[];
  private readonly reporters = log.options.reporters;
  private readonly timer?: Timer;
  private drawn = 0;

  constructor(names: readonly string[]) {
    const width = Math.max(...names.map((name) => name.length));
    this.rows = names.map((name) => ({ label: name.padEnd(width), text: "waiting" }));
    if (!usesColour(process.stderr) || log.level >= LogLevels.debug || names.length >= process.stderr.rows) return;
    this.timer = setInterval(() => this.draw(), REDRAW_MS);
    // Any other message is written where the board was, and the board reappears below it.
    log.setReporters([{ log: () => this.erase() }, ...this.reporters]);
  }

  start(index: number): StatusLine {
    const row = this.rows[index] ?? { label: "", text: "" };
    const show = (message: string): void => {
      const lines = message.split("\n").filter((line) => line.trim());
      if (this.timer) row.text = lines[0] ?? row.text;
      else for (const line of lines) log.info(`${row.label} | ${line}`);
    };
    row.startedAt = performance.now();
    show("working");
    const finish = ({ status, durationMs }: Report): void => {
      row.durationMs = durationMs;
      show(status);
    };
    return { info: show, warn: show, error: show, raw: show, finish };
  }

  [Symbol.dispose](): void {
    clearInterval(this.timer);
    this.erase();
    log.setReporters(this.reporters);
  }

  private draw(): void {
    const lines = this.rows.map(({ label, text, startedAt, durationMs }) => {
      const elapsedMs = durationMs ?? (startedAt === undefined ? 0 : performance.now() - startedAt);
      const time = elapsedMs < 1000 ? "" : formatDuration(elapsedMs);
      const line = stripControlCodes(`${label} ${time.padStart(6)}  ${text}`).replaceAll("\t", " ");
      return `${Bun.sliceAnsi(line, 0, (process.stderr.columns || 80) - 1)}\n`;
    });
    process.stderr.write(this.eraser + lines.join(""));
    this.drawn = lines.length;
  }

  private erase(): void {
    process.stderr.write(this.eraser);
    this.drawn = 0;
  }

  private get eraser(): string {
    return this.drawn > 0 ? `\r\u001b[${this.drawn}A\u001b[J` : "";
  }
}
