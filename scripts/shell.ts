// Opens a shell, or runs the given command, with `patchlab`, OpenCode, an engine and a scratch home.
import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { BINARY } from "./build.ts";
import { CACHE } from "./environment/cache.ts";
import { runInEnvironment } from "./environment/index.ts";
import { openCodeFolder } from "./environment/opencode.ts";

const command = process.argv.slice(2);
const home = join(CACHE, "home");
const openCode = openCodeFolder(process.env.OPENCODE_MAJOR === "2" ? 2 : 1);
await mkdir(home, { recursive: true });

const env = {
  HOME: home,
  PATCHLAB_TEST_CACHE: CACHE,
  XDG_CONFIG_HOME: undefined,
  XDG_DATA_HOME: undefined,
  PATCHLAB_HOME: undefined,
};
const argv = command.length > 0 ? command : [process.env.SHELL ?? "sh"];
process.exitCode = await runInEnvironment(argv, env, [dirname(BINARY), openCode]);
