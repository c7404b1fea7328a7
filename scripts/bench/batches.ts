// Many shell tasks: whether the cost of each grows with their number.

import { join } from "node:path";
import { BINARY } from "../build.ts";
import { BASE_IMAGE } from "../environment/images.ts";
import { Cluster } from "../environment/kubernetes.ts";
import { BenchUser } from "./bench-user.ts";
import { useCluster } from "./kubernetes.ts";
import { TREES } from "./materials.ts";
import type { Row } from "./measure.ts";
import { duration, ratioRow, runForPeak } from "./measure.ts";

const JOBS = 4;

interface Batch {
  readonly secondsEach: number;
  readonly megabytes: number;
}

export async function* batches(): AsyncIterable<Row> {
  const run = async (count: number): Promise<Batch> => {
    await using user = await BenchUser.in(TREES.small);
    await user.run(BINARY, "warm", "--image", BASE_IMAGE, "--tool=shell");
    return await runBatch(user, count);
  };
  const [few, many] = [await run(20), await run(200)];
  yield ratioRow("Each of 200 shell tasks", many.secondsEach, few.secondsEach, "each of 20", { must: 1.2 });
  yield {
    work: "Memory with 200 tasks",
    measured: `${Math.round(many.megabytes)} MB against ${Math.round(few.megabytes)} MB`,
    score: { value: many.megabytes / few.megabytes, unit: "× 20 tasks", target: { must: 1.5 } },
  };
}

export async function* batchOnKubernetes(): AsyncIterable<Row> {
  await using cluster = await Cluster.start();
  await using user = await BenchUser.in(TREES.small);
  await useCluster(user, cluster);
  const { secondsEach, megabytes } = await runBatch(user, 40, "--engine=kubernetes", "--memory=256m");
  yield {
    work: "Each of 40 shell tasks, on two nodes",
    measured: `${duration(secondsEach)}, in ${Math.round(megabytes)} MB`,
  };
}

async function runBatch(user: BenchUser, count: number, ...flags: string[]): Promise<Batch> {
  const list = join(user.home, "list");
  await Bun.write(list, Array.from({ length: count }, (_, index) => `task-${index}\n`).join(""));
  const task = ["--each", list, "-p", "echo {} >>Makefile", "--verify", "grep -q task Makefile"];
  const argv = [BINARY, "batch", ...task, "--tool=shell", `--image=${BASE_IMAGE}`, `--jobs=${JOBS}`, ...flags];
  const started = performance.now();
  const megabytes = await runForPeak([...argv, "--report", join(user.home, "report.json")], user);
  return { megabytes, secondsEach: (performance.now() - started) / 1000 / count };
}
