import { expect, test } from "bun:test";
import { once } from "node:events";
import type { Container, Reach } from "../../src/engine/container.ts";
import { AGENT_MARK, ProcessGroup } from "../../src/sandbox/session/process-group.ts";
import { type RunOptions, start } from "../../src/support/process.ts";

/** A container whose programs outlive every way to end them, so that only our own end of them can be closed. */
function stubborn(mark: string, claimsToStop: boolean) {
  const steps: string[] = [];
  const container = {
    markedProcesses: () => ({
      start: (argv: readonly string[], options: RunOptions) => start(argv.slice(5), options),
      stop: async (reach: Reach) => steps.push(reach) > 0 && claimsToStop,
    }),
    endAllProcesses: async () => void steps.push("all"),
  };
  return { steps, group: new ProcessGroup(container as unknown as Container, "/", mark) };
}

test.each([
  ["an agent that cannot be stopped from inside", AGENT_MARK, false, ["orphans", "all"]],
  ["an agent that only seems to have stopped", AGENT_MARK, true, ["orphans", "orphans", "all"]],
  ["a command of the user's own, which never costs the agent", "own", false, ["marked"]],
])("stopping escalates for %s", async (_, mark, claimsToStop, expected) => {
  const { steps, group } = stubborn(mark, claimsToStop);
  await group.supervise(group.start(["sleep", "20"]).exited, AbortSignal.abort());
  expect(steps).toEqual(expected);
});

test("a stop that hangs is given up, though the engine's command reports success when it is ended", async () => {
  let hasEndedAll = false;
  const stop = (_: Reach, deadline: AbortSignal) => once(deadline, "abort").then(() => true);
  const container = {
    markedProcesses: () => ({ stop }),
    async endAllProcesses() {
      hasEndedAll = true;
    },
  };
  await new ProcessGroup(container as unknown as Container, "/", AGENT_MARK).stop();
  expect(hasEndedAll).toBe(true);
});

test("output that is held in memory has a limit", async () => {
  const { group } = stubborn(AGENT_MARK, true);
  const printing = group.bytes(["head", "-c", "20000000", "/dev/zero"]).then(({ length }) => length);
  await expect(printing).rejects.toThrow("is larger than 16 MiB");
});
