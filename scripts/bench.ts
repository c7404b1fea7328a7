// Measures patchlab beside its floors and its peers. The arguments choose groups of rows; see `bench/main.ts`.

import { join } from "node:path";
import { downloadAgents } from "./agent-packages.ts";
import { prepareMaterials } from "./bench/materials.ts";
import { CACHE } from "./environment/cache.ts";
import { runInEnvironment } from "./environment/index.ts";
import { prepareCluster } from "./environment/kubernetes.ts";
import { reportingErrors } from "./environment/report.ts";

process.exitCode = await reportingErrors(async () => {
  await Promise.all([prepareMaterials(), downloadAgents()]);
  const groups = process.argv.slice(2);
  if (groups.length === 0 || groups.some((prefix) => prefix.startsWith("k"))) await prepareCluster();
  const argv = [process.execPath, join(import.meta.dir, "bench/main.ts"), ...groups];
  return runInEnvironment(argv, { PATCHLAB_TEST_CACHE: CACHE });
});
