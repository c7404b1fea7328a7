import { findSandbox } from "../../sandbox/find.ts";
import { forkSandbox } from "../../sandbox/rounds/fork.ts";
import { catchInterruption } from "../../support/interruption.ts";
import { nameList } from "../../support/text.ts";
import { appCommand } from "../command.ts";
import { NAME_FLAG, parseName, SANDBOX_ID } from "../flags/values.ts";
import { log, print } from "../output/log.ts";

export default appCommand({
  description: "Make a second sandbox with the same files and conversation",
  examples: ["patchlab fork", "patchlab fork login --name login-with-tokens"],
  args: { id: SANDBOX_ID, name: NAME_FLAG },
  async run({ id, name }, app) {
    const wanted = parseName(name);
    const original = await findSandbox(app, id);
    using interruption = catchInterruption();
    const fork = await forkSandbox(original, wanted, interruption.signal);
    const leftBehind = original.record.repositories.flatMap(({ work }) => work.leftInside);
    if (leftBehind.length > 0) log.warn(`Only in sandbox ${original.label}: ${nameList(leftBehind)}`);
    log.info(`Forked ${original.label}. Go on with: patchlab resume ${fork.label}`);
    print(fork.id);
  },
});
