import { runInside } from "../../sandbox/exec.ts";
import { findSandbox } from "../../sandbox/find.ts";
import { command } from "../command.ts";
import { SANDBOX_ID } from "../flags/values.ts";

const BEST_SHELL = ["sh", "-c", 'exec "$(command -v bash || command -v sh)"'];

export default command({
  description: "Open a shell in a sandbox",
  examples: ["patchlab shell", "patchlab shell 3f2a"],
  args: { id: SANDBOX_ID },
  run: async ({ id }) => runInside(await findSandbox(id), BEST_SHELL),
});
