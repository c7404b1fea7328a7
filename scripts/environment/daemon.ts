import { closeSync, openSync } from "node:fs";
import { PatchlabError } from "../../src/support/errors.ts";
import { readText } from "../../src/support/files.ts";
import { type Environment, tryRun } from "../../src/support/process.ts";
import { lastLines } from "../../src/support/text.ts";

const START_TIMEOUT_MS = 120_000;

export type Daemon = Bun.Subprocess<"pipe", number, number>;

/** Starts a program that runs an engine, and waits until `docker` with `env` gets an answer. */
export async function startDaemon(argv: readonly string[], env: Environment, logPath: string): Promise<Daemon> {
  const logFile = openSync(logPath, "w");
  const daemon = Bun.spawn([...argv], { stdio: ["pipe", logFile, logFile], detached: true });
  closeSync(logFile);
  const deadline = Date.now() + START_TIMEOUT_MS;
  while (daemon.exitCode === null && Date.now() < deadline) {
    if (await answers(env)) return daemon;
    await Bun.sleep(200);
  }
  await daemon.stdin.end();
  daemon.kill();
  throw new PatchlabError(`The private Docker engine did not start\n${lastLines((await readText(logPath)) ?? "", 10)}`);
}

export async function answers(env: Environment): Promise<boolean> {
  const isInstalled = Bun.which("docker", { PATH: env.PATH ?? process.env.PATH }) !== null;
  return isInstalled && (await tryRun(["docker", "version"], { env })).exitCode === 0;
}
