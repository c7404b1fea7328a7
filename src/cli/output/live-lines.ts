// Lines at the foot of the terminal that are redrawn in place. A message erases them, and they reappear below it.
import { stripControlCodes } from "../../support/text.ts";

const REDRAW_MS = 100;

const views = new Set<() => readonly string[]>();
let timer: Timer | undefined;
let drawn = 0;

/** Keeps what `view` returns on the screen until this is disposed of. */
export function showLiveLines(view: () => readonly string[]): Disposable {
  views.add(view);
  timer ??= setInterval(draw, REDRAW_MS);
  return {
    [Symbol.dispose]() {
      views.delete(view);
      eraseLiveLines();
      if (views.size > 0) return;
      clearInterval(timer);
      timer = undefined;
    },
  };
}

export function eraseLiveLines(): void {
  if (drawn > 0) process.stderr.write(eraser());
  drawn = 0;
}

function draw(): void {
  const width = (process.stderr.columns || 80) - 1;
  const lines = [...views].flatMap((view) => view());
  const fitted = lines.map((line) => `${Bun.sliceAnsi(stripControlCodes(line).replace(/[\t\n]/g, " "), 0, width)}\n`);
  process.stderr.write(eraser() + fitted.join(""));
  drawn = lines.length;
}

function eraser(): string {
  return drawn > 0 ? `\r\u001b[${drawn}A\u001b[J` : "";
}
