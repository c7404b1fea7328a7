import { findSandbox } from "../../sandbox/find.ts";
import { stopOrphanedAgent } from "../../sandbox/session/orphan-guard.ts";
import { appCommand } from "../command.ts";

export default appCommand({
  description: "Stop an agent whose worker has died. Started by patchlab itself",
  examples: [],
  hidden: true,
  args: { id: { type: "positional", required: true, description: "The sandbox's id" } },
  run: async ({ id }, app) => stopOrphanedAgent(await findSandbox(app, id)),
});
