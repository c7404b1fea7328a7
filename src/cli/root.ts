import { type Command, command } from "./command.ts";

const load = (module: Promise<{ default: Command }>): Promise<Command> => module.then((loaded) => loaded.default);

export default command({
  description: "Run a coding agent on a copy of your repository in Docker, and get a branch back",
  examples: ['patchlab create . -p "Add unit tests for utils.ts"', "patchlab diff", "patchlab apply"],
  args: { version: { type: "boolean", description: "Print the version" } },
  subCommands: {
    create: () => load(import("./create.ts")),
    resume: () => load(import("./resume.ts")),
    compare: () => load(import("./compare.ts")),
    list: () => load(import("./list.ts")),
    inspect: () => load(import("./inspect.ts")),
    diff: () => load(import("./diff.ts")),
    patch: () => load(import("./patch.ts")),
    apply: () => load(import("./apply.ts")),
    exec: () => load(import("./exec.ts")),
    shell: () => load(import("./shell.ts")),
    allow: () => load(import("./allow.ts")),
    forward: () => load(import("./forward.ts")),
    destroy: () => load(import("./destroy.ts")),
    warm: () => load(import("./warm.ts")),
    gc: () => load(import("./gc.ts")),
    doctor: () => load(import("./doctor.ts")),
    images: () => load(import("./images.ts")),
    "build-image": () => load(import("./build-image.ts")),
    "list-tools": () => load(import("./list-tools.ts")),
    context: () => load(import("./context.ts")),
    plugin: () => load(import("./plugin.ts")),
    sync: () => load(import("./sync.ts")),
    profile: () => load(import("./profile.ts")),
    pack: () => load(import("./pack.ts")),
    lint: () => load(import("./lint.ts")),
    completion: () => load(import("./completion.ts")),
    "serve-proxy": () => load(import("./serve-proxy.ts")),
    "fill-cache": () => load(import("./fill-cache.ts")),
  },
});
