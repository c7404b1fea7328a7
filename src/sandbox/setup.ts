// The set-up step. It runs a repository's code with an open network, so it sees only the baseline and no credential.
import type { Container } from "../engine/container.ts";
import { log, withProgress } from "../support/log.ts";
import { shellScript } from "../support/runner.ts";
import { lastLines, nameList } from "../support/text.ts";
import { disownChanges } from "../workspace/transfer.ts";
import type { Placement, Plan } from "./plan.ts";

// Through a file, so that a server which set-up leaves running cannot hold our pipe open.
const STEP_SCRIPT = `cd "$1" || exit
log=$(mktemp)
CI=true sh -ec "$2" >"$log" 2>&1 </dev/null
status=$?
tail -n 15 "$log"
rm -f "$log"
exit "$status"`;
const KILLED = 137;

/** Returns whether every step succeeded. A failure is shown, and leaves the container usable. */
export async function runSetup(
  container: Container,
  { setup, links }: Plan,
  placements: readonly Placement[],
  signal?: AbortSignal,
): Promise<boolean> {
  for (const [path, target] of links) await container.text(["ln", "-sfn", target, path]);
  if (setup.length === 0) return true;
  let succeeded = true;
  for (const { title, command, folder } of setup) {
    const run = () => container.attempt(shellScript(STEP_SCRIPT, folder, command), { signal });
    const { exitCode, stdout, stderr } = await withProgress(`Setting up: ${title}`, run);
    signal?.throwIfAborted();
    if (exitCode === 0) continue;
    succeeded = false;
    const how = exitCode === KILLED ? "was killed, most likely for lack of memory" : `exited with ${exitCode}`;
    log.warn(`Set-up ${how}: ${title}\n${lastLines(`${stdout}${stderr}`, 15)}`);
    log.info("  The sandbox works without it. Give another command with --setup CMD, or skip it with --no-install");
  }

  // The one sure way to end every process that set-up started.
  await container.restart();
  for (const { containerPath: path } of placements) {
    const restored = await disownChanges({ container, path });
    if (restored.length > 0) log.info(`Set-up changed tracked files, which are put back: ${nameList(restored)}`);
  }
  return succeeded;
}
