import { BINARY } from "../build.ts";
import { BenchUser } from "./bench-user.ts";
import { TREES } from "./materials.ts";
import { memoryRow, peerRow, type Row, race, ratioRow, runForPeak } from "./measure.ts";
import { devcontainer, sandcastle, tarAndAdd } from "./peers.ts";

const SIZES = {
  small: { label: "2,000 files", rounds: 9, slowRounds: 5, target: { must: 1.5, aim: 1 } },
  large: { label: "72,000 files", rounds: 7, slowRounds: 1, target: { must: 3.5, aim: 2 } },
} as const;

export async function* warmStarts(size: keyof typeof SIZES): AsyncIterable<Row> {
  const { label, rounds, slowRounds, target } = SIZES[size];
  await using user = await BenchUser.in(TREES[size]);
  await user.warm();
  const { floor, ours } = await race(rounds, { floor: user.floor, ours: user.creating("--no-interactive") });
  yield ratioRow(`Warm \`create --no-interactive\`, ${label}`, ours, floor, "floor", target);
  yield await peerRow("devcontainer CLI (live mount, no copy)", devcontainer(user), user.floor, Math.min(rounds, 5));
  yield await peerRow("Sandcastle (worktree, mounted)", sandcastle(user), user.floor, slowRounds);
  if (size === "small") return;
  const peak = await runForPeak(user.createCommand("--no-interactive"), { cwd: user.cwd, env: user.env });
  yield memoryRow(`Memory of a warm \`create\`, ${label}`, peak, 150);
}

export async function* coldStarts(size: keyof typeof SIZES): AsyncIterable<Row> {
  const { label, slowRounds } = SIZES[size];
  await using user = await BenchUser.in(TREES[size]);
  let peak = 0;
  const { ours, tar } = await race(slowRounds, {
    ours: {
      async work() {
        peak = await runForPeak(user.createCommand("--no-interactive", "--no-cache"), { cwd: user.cwd, env: user.env });
      },
      after: () => user.destroyAll(),
    },
    tar: tarAndAdd(user),
  });
  yield ratioRow(`Cold \`create\`, ${label}`, ours, tar, "tar and `git add`", { must: 0.7, aim: 0.4 });
  if (size === "large") yield memoryRow(`Memory of a cold \`create\`, ${label}`, peak, 150);
}

export async function* collecting(): AsyncIterable<Row> {
  await using user = await BenchUser.in(TREES.small);
  await user.warm();
  const id = await user.run(...user.createCommand("--no-interactive"));
  const edit = ["sh", "-c", 'cd workspace && for file; do date +%N >>"$file"; done', "-", ...user.editedFiles];
  const { floor, ours } = await race(9, {
    floor: user.floor,
    ours: {
      before: () => user.run("docker", "exec", `patchlab-${id}`, ...edit),
      work: () => user.run(BINARY, "diff", id, "--stat"),
    },
  });
  yield ratioRow("Collecting ten changed files (`diff --stat`)", ours, floor, "floor", { must: 1, aim: 0.5 });
}
