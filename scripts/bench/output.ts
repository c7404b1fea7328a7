// patchlab's memory while a tool prints more than anyone could hold.

import { ExitCode } from "../../src/support/errors.ts";
import { commandFailure, readEnd, start } from "../../src/support/process.ts";
import { BenchUser } from "./bench-user.ts";
import { TREES } from "./materials.ts";
import { memoryRow, peakMegabytes, type Row } from "./measure.ts";

const MOST_MEGABYTES = 200;
const TIMEOUT_SECONDS = 10;

interface Printing {
  readonly script: string;
  /** How long stdout is left unread after its first bytes. */
  readonly stallSeconds?: number;
  readonly isEndless?: boolean;
}

const CASES: Readonly<Record<string, Printing>> = {
  "one line of 500 MB": { script: "head -c 500000000 /dev/zero | tr '\\0' x" },
  "500 MB in lines of 2 MB": { script: "yes word | tr '\\n' ' ' | head -c 500000000 | fold -w 2000000" },
  "endless output": { script: "yes", isEndless: true },
  "endless output and a stalled reader": { script: "yes", isEndless: true, stallSeconds: TIMEOUT_SECONDS + 5 },
};

export async function* printing(tree: string = TREES.small): AsyncIterable<Row> {
  await using user = await BenchUser.in(tree);
  for (const [name, one] of Object.entries(CASES)) {
    yield memoryRow(`Memory with ${name}`, await peakOf(user, one), MOST_MEGABYTES);
    await user.destroyAll();
  }
}

async function peakOf(user: BenchUser, { script, stallSeconds = 0, isEndless }: Printing): Promise<number> {
  const argv = user.createCommand(
    "--tool=shell",
    "-p",
    script,
    ...(isEndless ? [`--timeout=${TIMEOUT_SECONDS}s`] : []),
  );
  const child = start(argv, { cwd: user.cwd, env: user.env });
  const messages = readEnd(child.stderr);
  let peak = 0;
  const timer = setInterval(() => {
    if (child.exitCode === null) peak = Math.max(peak, peakMegabytes(child.pid));
  }, 5);
  const reader = child.stdout.getReader();
  await reader.read();
  await Bun.sleep(stallSeconds * 1000);
  while (!(await reader.read()).done);
  const exitCode = await child.exited.finally(() => clearInterval(timer));
  if (exitCode === (isEndless ? ExitCode.timedOut : ExitCode.done)) return peak;
  throw commandFailure(argv, { exitCode, stderr: await messages });
}
