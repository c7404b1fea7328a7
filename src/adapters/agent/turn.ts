// Runs an agent on one prompt, and turns its output into events.

import { firstWords } from "../../support/cut.ts";
import { ExitCode } from "../../support/errors.ts";
import type { Runner } from "../../support/runner.ts";
import { outputLines } from "../../support/streams.ts";
import type { TurnEvent, TurnRequest } from "../../tools/turn.ts";
import { promptWithFiles } from "../shared/prompt.ts";
import type { Agent, OutputReader, Selection } from "./agent.ts";
import { readLastTurn } from "./conversations.ts";
import { programOf } from "./install.ts";
import { isConversationId, parseRow } from "./rows.ts";

const KEPT_MESSAGES = 15;
const LONGEST_MESSAGE = 2000;

export async function* runTurn(
  sandbox: Runner,
  agent: Agent,
  asked: Selection,
  request: TurnRequest,
): AsyncIterable<TurnEvent> {
  const selection = {
    model: request.model ?? asked.model,
    conversation: request.conversation ?? asked.conversation,
    flags: asked.flags,
  };
  if (agent.isTerse && selection.model) yield { kind: "model", name: selection.model };
  yield { kind: "starting" };
  const argv = [programOf(agent), ...agent.turnArguments(selection, request.files)];
  const child = sandbox.start(argv, { input: promptWithFiles(request) });
  const output = new TurnOutput(agent.outputReader());
  for await (const { stream, lines } of outputLines(child))
    for (const line of lines) yield* stream === "stdout" ? output.readStdout(line) : output.readStderr(line);

  const code = await child.exited;
  if (agent.isTerse && output.conversation)
    yield* await readLastTurn(sandbox, agent.conversations, output.conversation);
  yield* output.ending(code);
}

export class TurnOutput {
  conversation?: string;
  private model?: string;
  private error?: string;
  private messages: string[] = [];

  constructor(private readonly reader: OutputReader) {}

  *readStdout(line: string): Iterable<TurnEvent> {
    yield { kind: "activity" };
    for (const fact of this.reader.readRow(parseRow(line))) {
      if (fact.kind === "prompt" || fact.kind === "title" || fact.kind === "delegated") continue;
      if (fact.kind === "conversation" && !isConversationId(fact.id)) continue;
      if (fact.kind === "model" && fact.name === this.model) continue;
      if (fact.kind === "conversation") this.conversation = fact.id;
      if (fact.kind === "model") this.model = fact.name;
      if (fact.kind === "error") this.error = fact.message;
      else yield fact;
    }
  }

  /** Banners and logs, which are shown only when they are all that explains a failure. */
  readStderr(line: string): TurnEvent[] {
    const message = firstWords(Bun.stripANSI(line), LONGEST_MESSAGE);
    if (message.trim()) this.messages = [...this.messages, message].slice(-KEPT_MESSAGES);
    return this.reader.readMessage?.(message) ?? [];
  }

  /** An agent that has reported an error may still exit with 0, or with the provider's status. */
  *ending(code: number): Iterable<TurnEvent> {
    const message = this.error ?? (code === 0 ? undefined : this.messages.join("\n"));
    if (message) yield { kind: "error", message };
    yield { kind: "exit", code: this.error === undefined ? code : ExitCode.failed };
  }
}
