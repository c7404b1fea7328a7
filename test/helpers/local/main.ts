// patchlab with the local engine and the scripted tool in place of Docker and OpenCode.

import { BUILT_IN_TOOLS, createToolRegistry } from "../../../src/adapters/registry.ts";
import { runCli } from "../../../src/cli/run.ts";
import { LOCAL_ENGINES } from "./engine.ts";
import { plantFault } from "./fault.ts";
import { SCRIPTED_TOOL } from "./tool.ts";

plantFault();
process.exitCode = await runCli(process.argv.slice(2), async () => ({
  engines: LOCAL_ENGINES,
  tools: createToolRegistry([SCRIPTED_TOOL, ...BUILT_IN_TOOLS.filter(({ name }) => name === "shell")]),
}));
