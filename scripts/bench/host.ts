// The commands that need no container.
import { join } from "node:path";
import { run } from "../../src/support/process.ts";
import { BINARY } from "../build.ts";
import { BenchUser } from "./bench-user.ts";
import { TREES } from "./materials.ts";
import { type Contender, type Row, race, ratioRow } from "./measure.ts";

export async function* hostCommands(): AsyncIterable<Row> {
  await using user = await BenchUser.in(TREES.large);
  const running = (...argv: string[]): Contender => ({ work: () => user.run(...argv) });

  const { status, context } = await race(9, { status: running("git", "status"), context: running(BINARY, "context") });
  yield ratioRow("`context`, 72,000 files", context, status, "`git status`", { must: 2.5, aim: 1.5 });

  await Bun.write(join(user.home, "empty.ts"), "");
  await run([process.execPath, "build", "--compile", "empty.ts", "--outfile=empty"], { cwd: user.home });
  const { empty, version } = await race(51, {
    empty: running(join(user.home, "empty")),
    version: running(BINARY, "--version"),
  });
  yield ratioRow("`--version`", version, empty, "an empty Bun program", { must: 4, aim: 2 });

  const syncing = (count: number): Contender => ({
    work() {
      const flags = Array.from({ length: count }, (_, index) => `--profile=p${index}:scripted/main`);
      return run([BINARY, "sync", ...flags], { env: { ...user.env, HOME: join(user.home, crypto.randomUUID()) } });
    },
  });
  const { ten, hundred } = await race(9, { ten: syncing(10), hundred: syncing(100) });
  yield ratioRow("`sync` of 100 profiles", hundred, ten, "10 profiles", { must: 10, aim: 3 });
}
