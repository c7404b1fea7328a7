// Counts what a session spends: in the proxy where its requests pass there, and otherwise by the tool's reports.

import { describeCapKind } from "../../sandbox/meter/caps.ts";
import { ownPrices } from "../../sandbox/meter/price-list.ts";
import { watchRequests } from "../../sandbox/meter/requests.ts";
import type { ReadySandbox } from "../../sandbox/session/request.ts";
import type { Events } from "../../support/events.ts";
import type { Runner } from "../../support/runner.ts";
import type { TurnEvent, TurnRequest } from "../../tools/turn.ts";
import type { Budget } from "../budget.ts";
import { Gate } from "./gate.ts";
import { Mailbox } from "./mailbox.ts";

/** The same sandbox, with a session whose turns keep to the budget. Dispose of it when the session has ended. */
export async function meterSession(ready: ReadySandbox, budget: Budget, events: Events): Promise<ReadySandbox> {
  const { sandbox, tool, session } = ready;
  const { isMetered } = session.needs;
  const mailbox = new Mailbox();
  const gate = new Gate(isMetered ? budget : undefined, (event) => mailbox.put(event));
  const terms = isMetered ? { allowance: undefined } : { prices: await ownPrices(sandbox.app) };
  const watch = await watchRequests(ready, (request) => gate.observe(request));
  if (budget.allowance) events.info(describeCapKind(ready));

  async function* ownEvents(runner: Runner, request: TurnRequest): AsyncIterable<TurnEvent> {
    for await (const event of session.turn(runner, { ...request, ...terms })) {
      if (event.kind === "exit") await gate.settled();
      if (event.kind === "usage" && isMetered) continue;
      if (event.kind === "usage") budget.add(event);
      yield event;
    }
  }
  return {
    sandbox,
    tool,
    session: { ...session, turn: (runner, request) => mailbox.merge(ownEvents(runner, request)) },
    [Symbol.dispose]: () => watch[Symbol.dispose](),
  };
}
