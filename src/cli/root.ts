import { type Command, command } from "./command.ts";

const load = (module: Promise<{ default: Command }>): Promise<Command> => module.then((loaded) => loaded.default);

export default command({
  description: "Run a coding agent on a copy of your repository in Docker, and get a branch back",
  examples: ['patchlab create . -p "Add unit tests for utils.ts"', "patchlab diff", "patchlab apply"],
  args: { version: { type: "boolean", description: "Print the version" } },
  subCommands: {
    create: () => load(import("./commands/create.ts")),
    resume: () => load(import("./commands/resume.ts")),
    compare: () => load(import("./commands/compare.ts")),
    list: () => load(import("./commands/list.ts")),
    inspect: () => load(import("./commands/inspect.ts")),
    diff: () => load(import("./commands/diff.ts")),
    patch: () => load(import("./commands/patch.ts")),
    apply: () => load(import("./commands/apply.ts")),
    exec: () => load(import("./commands/exec.ts")),
    shell: () => load(import("./commands/shell.ts")),
    allow: () => load(import("./commands/allow.ts")),
    forward: () => load(import("./commands/forward.ts")),
    destroy: () => load(import("./commands/destroy.ts")),
    warm: () => load(import("./commands/warm.ts")),
    gc: () => load(import("./commands/gc.ts")),
    doctor: () => load(import("./commands/doctor.ts")),
    images: () => load(import("./commands/images.ts")),
    "build-image": () => load(import("./commands/build-image.ts")),
    "list-tools": () => load(import("./commands/list-tools.ts")),
    context: () => load(import("./commands/context.ts")),
    plugin: () => load(import("./commands/plugin.ts")),
    sync: () => load(import("./commands/sync.ts")),
    profile: () => load(import("./commands/profile.ts")),
    pack: () => load(import("./commands/pack.ts")),
    lint: () => load(import("./commands/lint.ts")),
    completion: () => load(import("./commands/completion.ts")),
    "serve-proxy": () => load(import("./commands/serve-proxy.ts")),
    "fill-cache": () => load(import("./commands/fill-cache.ts")),
  },
});
