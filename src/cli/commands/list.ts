import { describeSandboxes } from "../../sandbox/describe.ts";
import { inCurrentRepository, listSandboxes } from "../../sandbox/find.ts";
import type { Overview, SandboxState } from "../../sandbox/overview.ts";
import { overviewOf, SANDBOX_STATES } from "../../sandbox/overview.ts";
import type { Sandbox } from "../../sandbox/state/sandbox.ts";
import { UsageError } from "../../support/errors.ts";
import { type Events, NO_EVENTS } from "../../support/events.ts";
import { catchInterruption } from "../../support/interruption.ts";
import { appCommand } from "../command.ts";
import { JSON_FLAG } from "../flags/values.ts";
import type { Listed } from "../output/listing.ts";
import { formatListing } from "../output/listing.ts";
import { log, printJson, printOwnLines } from "../output/log.ts";
import { watchSandboxes } from "../output/watch.ts";

export default appCommand({
  description: "List sandboxes, and see which need you",
  examples: ["patchlab list", "patchlab list --here --watch", "patchlab list --state waiting,check-failed --json"],
  args: {
    here: { type: "boolean", description: "Only those of this repository" },
    state: {
      type: "string",
      multiple: true,
      valueHint: "A,B",
      description: "Only those in these states, such as waiting or passed",
    },
    watch: { type: "boolean", alias: "w", description: "Stay live, and ring when one starts waiting or ends" },
    json: JSON_FLAG,
  },
  async run({ here, state, watch, json }, app) {
    if (watch && json) throw new UsageError("--watch cannot be combined with --json");
    const states = state.flatMap((list) => list.split(",")).map(parseState);
    const isShown = (one: Overview): boolean => states.length === 0 || states.includes(one.state);
    const find = async (events: Events): Promise<Sandbox[]> => {
      const all = await listSandboxes(app, "", events);
      return here ? inCurrentRepository(all) : all;
    };
    if (json) return printJson((await describeSandboxes(await find(app.events))).filter(isShown));

    const read = async (events: Events): Promise<Listed[]> =>
      Promise.all((await find(events)).map(async (sandbox) => ({ sandbox, ...(await overviewOf(sandbox)) })));
    if (watch) {
      using interruption = catchInterruption();
      return await watchSandboxes(() => read(NO_EVENTS), isShown, interruption.signal);
    }
    const listed = (await read(app.events)).filter(isShown);
    if (listed.length > 0) printOwnLines(formatListing(listed, process.stdout));
    else log.info(states.length > 0 ? "No sandbox is in that state" : "No sandboxes. Start one with: patchlab create");
  },
});

function parseState(word: string): SandboxState {
  const state = SANDBOX_STATES.find((known) => known === word.trim().replace("-", " "));
  if (state) return state;
  throw new UsageError(`There is no state "${word}"`, `The states are ${SANDBOX_STATES.join(", ")}`);
}
