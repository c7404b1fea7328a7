import { execInSandbox } from "../../sandbox/exec.ts";
import { findSandbox } from "../../sandbox/find.ts";
import { appCommand } from "../command.ts";
import { SANDBOX_ID } from "../flags/values.ts";

const BEST_SHELL = ["sh", "-c", 'exec "$(command -v bash || command -v sh)"'];

export default appCommand({
  description: "Open a shell in a sandbox",
  examples: ["patchlab shell", "patchlab shell 3f2a"],
  args: { id: SANDBOX_ID },
  run: async ({ id }, app) => execInSandbox(await findSandbox(app, id), BEST_SHELL),
});
