import { runPrompt } from "../../runs/prompt.ts";
import { contextPath } from "../../sandbox/context.ts";
import type { OpenRequest } from "../../sandbox/resume.ts";
import { type ReadySandbox, runSession } from "../../sandbox/session.ts";
import { ExitCode } from "../../support/errors.ts";
import { catchInterruption } from "../../support/interruption.ts";
import { log, print } from "../../support/log.ts";
import { stripControlCodes } from "../../support/text.ts";
import type { SessionWishes } from "./session-flags.ts";
import { printSummary, requireNoLeak } from "./work-report.ts";

const SUBJECT_LENGTH = 72;

/** Opens a sandbox, runs the session that the flags ask for, and says what came of it. */
export async function openAndRun(
  wishes: SessionWishes,
  open: (request: OpenRequest) => Promise<ReadySandbox>,
): Promise<number> {
  using interruption = catchInterruption();
  using ready = await open({ ...wishes, signal: interruption.signal });
  const { sandbox } = ready;
  const { prompt, timeoutMs } = wishes;
  if (wishes.launch.mode === "none") {
    print(sandbox.id);
    return ExitCode.done;
  }

  const files = wishes.promptFiles.map((path) => contextPath(sandbox, path));
  const options = { task: prompt && subjectOf(prompt), timeoutMs, interruption: interruption.signal };
  const { status, exitCode } = await runSession(ready, options, (agent) =>
    prompt === undefined ? agent.interact() : runPrompt(agent, { prompt, files }),
  );
  if (status === "interrupted" || status === "timed out")
    log.warn(
      `The session ${status === "interrupted" ? "was interrupted" : status}; the agent is stopped and its work is kept`,
    );
  await printSummary(sandbox);
  requireNoLeak(sandbox);
  return exitCode;
}

function subjectOf(prompt: string): string {
  const characters = [...(stripControlCodes(prompt).trim().split("\n", 1)[0] ?? "").slice(0, 4 * SUBJECT_LENGTH)];
  return characters.length > SUBJECT_LENGTH
    ? `${characters.slice(0, SUBJECT_LENGTH - 1).join("")}…`
    : characters.join("");
}
