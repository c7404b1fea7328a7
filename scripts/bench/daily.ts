// The commands of a day with several agents.
import { appendFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { BINARY } from "../build.ts";
import { BenchUser } from "./bench-user.ts";
import { TREES } from "./materials.ts";
import type { Row } from "./measure.ts";
import { race, ratioRow } from "./measure.ts";

const SANDBOXES = 1000;

export async function* updating(): AsyncIterable<Row> {
  await using user = await BenchUser.in(TREES.large);
  await user.warm();
  const git = (...args: string[]): Promise<string> =>
    user.run("git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", ...args);
  const start = await git("rev-parse", "HEAD");
  await using restoring = new AsyncDisposableStack();
  restoring.defer(async () => void (await git("reset", "--quiet", "--hard", start)));
  await user.run(...user.createCommand("--no-interactive"));
  await user.run(BINARY, "exec", "--", "sh", "-c", "echo '# work' >>Makefile");
  const { floor, ours } = await race(5, {
    floor: user.floor,
    ours: {
      async before() {
        for (const path of user.editedFiles) {
          await appendFile(join(user.cwd, path), "// later\n");
          await git("commit", "--quiet", "--message=Later", "--", path);
        }
      },
      work: () => user.run(BINARY, "update"),
    },
  });
  yield ratioRow("`update` after ten commits, 72,000 files", ours, floor, "floor", { must: 4, aim: 2 });
}

export async function* listing(): AsyncIterable<Row> {
  await using user = await BenchUser.in(TREES.small);
  const id = await user.run(...user.createCommand("--tool=shell", "-d", "-p", "echo '# work' >>Makefile"));
  await user.run(BINARY, "wait");
  await using _copies = await copyRecord(join(user.home, ".patchlab"), id);
  const { floor, ours } = await race(9, { floor: user.floor, ours: { work: () => user.run(BINARY, "list") } });
  yield ratioRow("`list` of 1,000 sandboxes", ours, floor, "floor", { must: 1, aim: 0.5 });
}

export async function* attaching(): AsyncIterable<Row> {
  await using user = await BenchUser.in(TREES.small);
  await user.run(...user.createCommand("-d"));
  while (!(await user.run(BINARY, "list")).includes("waiting")) await Bun.sleep(500);
  const attach = async (): Promise<void> => {
    const { promise: drawn, resolve } = Promise.withResolvers<void>();
    const data = (_: unknown, output: Uint8Array): unknown => Buffer.from(output).includes("ctrl+p") && resolve();
    const env = { ...process.env, ...user.env };
    const child = Bun.spawn([BINARY, "attach"], { cwd: user.cwd, env, terminal: { cols: 120, rows: 40, data } });
    await drawn;
    child.kill();
  };
  const { floor, ours } = await race(9, { floor: user.floor, ours: { work: attach } });
  await user.run(BINARY, "stop");
  yield ratioRow("`attach`, until the screen is drawn", ours, floor, "floor", { must: 1, aim: 0.5 });
}

/** As that many finished runs would have left it. */
async function copyRecord(stateFolder: string, id: string): Promise<AsyncDisposable> {
  const record = await Bun.file(join(stateFolder, id, "sandbox.json")).text();
  const ids = Array.from({ length: SANDBOXES - 1 }, (_, index) => index.toString(16).padStart(8, "0"));
  for (const copy of ids) await Bun.write(join(stateFolder, copy, "sandbox.json"), record.replaceAll(id, copy));
  return {
    async [Symbol.asyncDispose]() {
      for (const copy of ids) await rm(join(stateFolder, copy), { recursive: true });
    },
  };
}
