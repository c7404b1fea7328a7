// As `npm run shell`, with a cluster of two nodes as kubectl's context.

import { join } from "node:path";
import { startAttached } from "../src/support/process.ts";
import { prepareCluster } from "./environment/kubernetes.ts";
import { reportingErrors } from "./environment/report.ts";

const shell = (...command: string[]): string[] => [process.execPath, join(import.meta.dir, "shell.ts"), ...command];

process.exitCode = await reportingErrors(async () => {
  await prepareCluster();
  process.on("SIGINT", () => {});
  const inner = join(import.meta.dir, "environment/kubernetes-shell.ts");
  return startAttached(shell(process.execPath, inner, ...process.argv.slice(2))).exited;
});
