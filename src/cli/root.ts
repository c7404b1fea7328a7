import { type Command, command } from "./command.ts";

const load = (module: Promise<{ default: Command }>): Promise<Command> => module.then((loaded) => loaded.default);

export default command({
  description: "Run a coding agent on a copy of your repository in Docker, and get a branch back",
  examples: ['patchlab create . -p "Add unit tests for utils.ts"', "patchlab diff", "patchlab apply"],
  args: { version: { type: "boolean", description: "Print the version" } },
  subCommands: {
    list: () => load(import("./list.ts")),
    context: () => load(import("./context.ts")),
    plugin: () => load(import("./plugin.ts")),
    sync: () => load(import("./sync.ts")),
    profile: () => load(import("./profile.ts")),
    pack: () => load(import("./pack.ts")),
    lint: () => load(import("./lint.ts")),
  },
});
