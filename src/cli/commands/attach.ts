import { findSandbox } from "../../sandbox/find.ts";
import { overviewOf } from "../../sandbox/overview.ts";
import { PatchlabError } from "../../support/errors.ts";
import { DETACH_KEY } from "../../terminal/detach-key.ts";
import { attachTo } from "../attach.ts";
import { appCommand } from "../command.ts";
import { SANDBOX_ID } from "../flags/values.ts";

export default appCommand({
  description: `Bring back a running TUI, or follow a run. ${DETACH_KEY} leaves the TUI running`,
  examples: ["patchlab attach", "patchlab attach parser"],
  args: { id: SANDBOX_ID },
  async run({ id }, app) {
    const sandbox = await findSandbox(app, id);
    if (sandbox.isBusyElsewhere() || (await overviewOf(sandbox)).state === "working") return attachTo(sandbox);
    throw new PatchlabError(`Sandbox ${sandbox.label} has no session running`, {
      hints: [
        `Read what happened with: patchlab logs ${sandbox.label}`,
        `Go on with: patchlab resume ${sandbox.label}`,
      ],
    });
  },
});
