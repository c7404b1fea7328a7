// `list --watch`: a live table on a terminal, and a line for each change elsewhere.

import { setTimeout as delay } from "node:timers/promises";
import type { SandboxState } from "../../sandbox/overview.ts";
import { stripControlCodes } from "../../support/text.ts";
import { guardTerminal } from "./full-screen.ts";
import type { Listed } from "./listing.ts";
import { formatListing } from "./listing.ts";
import { print } from "./log.ts";

const REFRESH_MS = 1000;
const ENTER_FULL_SCREEN = "\u001b[?1049h\u001b[?25l";

/** `isShown` chooses the rows. A sandbox that changes into or out of them is told of. */
export async function watchSandboxes(
  read: () => Promise<Listed[]>,
  isShown: (one: Listed) => boolean,
  signal: AbortSignal,
): Promise<void> {
  const isLive = process.stdout.isTTY && process.env.TERM !== "dumb";
  const watch = async (): Promise<void> => {
    if (isLive) process.stdout.write(ENTER_FULL_SCREEN);
    let earlier: Map<string, Listed> | undefined;
    while (!signal.aborted && !process.stdout.destroyed) {
      const listed = await read();
      for (const one of listed) {
        const before = earlier?.get(one.sandbox.id);
        if (before?.state === one.state || !(isShown(one) || (before && isShown(before)))) continue;
        if (!isLive) print(`${one.sandbox.label}  ${one.state}`);
        else if (earlier && needsUser(before?.state, one.state)) notify(`${one.sandbox.label}: ${one.state}`);
      }
      if (isLive) draw(listed.filter(isShown));
      earlier = new Map(listed.map((one) => [one.sandbox.id, one]));
      await delay(REFRESH_MS, undefined, { signal }).catch(() => {});
    }
  };
  await (isLive ? guardTerminal(watch) : watch());
}

function needsUser(before: SandboxState | undefined, now: SandboxState): boolean {
  return now !== "working" && now !== "new" && now !== "applied" && before !== "applied";
}

/** A desktop notification where the terminal has them, and its bell. */
function notify(message: string): void {
  process.stdout.write(`\u001b]9;patchlab ${stripControlCodes(message)}\u0007\u0007`);
}

/** When not all fit, those that are running stay, and then the newest. */
function draw(listed: readonly Listed[]): void {
  const isRunning = ({ state }: Listed): number => Number(state === "working" || state === "waiting");
  const room = Math.max(1, process.stdout.rows - 3);
  const kept = new Set(listed.toSorted((a, b) => isRunning(a) - isRunning(b)).slice(-room));
  const hidden = listed.length - kept.size;
  const footer = `${hidden > 0 ? `${hidden} more. ` : ""}Ctrl-C ends this view, and no sandbox`;
  const table = formatListing(
    listed.filter((one) => kept.has(one)),
    process.stdout,
  );
  process.stdout.write(`\u001b[H${[...table, "", footer].join("\u001b[K\n")}\u001b[J`);
}
