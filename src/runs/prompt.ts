import type { Agent } from "../sandbox/session.ts";
import { log, print } from "../support/log.ts";
import type { TurnRequest } from "../tools/turn.ts";

interface TurnResult {
  readonly exitCode: number;
  readonly conversation?: string;
  /** The text after the last action. */
  readonly answer: string;
}

/** Runs one prompt to its answer, which goes to stdout. Returns the tool's exit code. */
export async function runPrompt(agent: Agent, request: TurnRequest): Promise<number> {
  const { exitCode, answer, conversation } = await runTurn(agent, request);
  if (exitCode !== 0 || answer || !conversation || agent.signal.aborted) return exitCode;

  log.info("The agent ended without an answer; asking for one");
  const second = await runTurn(agent, { ...request, conversation, files: [], prompt: synthesisPrompt(request.prompt) });
  if (second.exitCode === 0 && !second.answer) log.warn("The agent gave no answer");
  return second.exitCode;
}

function synthesisPrompt(request: string): string {
  const instruction =
    "You stopped without writing a reply. Use no more tools. In plain text, give your answer and say what you changed.";
  return `${instruction}\n\nThe request was:\n${request}`;
}

async function runTurn(agent: Agent, request: TurnRequest): Promise<TurnResult> {
  let [exitCode, isRaw] = [0, false];
  let conversation: string | undefined;
  const texts: string[] = [];
  for await (const event of agent.turn(request)) {
    switch (event.kind) {
      case "conversation":
        conversation ??= event.id;
        break;
      case "text":
        texts.push(event.text);
        break;
      case "action":
        // What came before an action was narration, not the answer.
        for (const narration of texts.splice(0)) log.info(narration.trim());
        log.info(`> ${event.summary}`);
        break;
      case "notice":
        log.info(event.message);
        break;
      case "error":
        if (!agent.signal.aborted) log.error(event.message);
        break;
      case "raw":
        isRaw = true;
        print(event.output);
        break;
      case "exit":
        exitCode = event.code;
    }
  }
  const answer = texts.join("\n\n");
  if (answer && !isRaw) print(answer);
  return { exitCode, conversation, answer };
}
