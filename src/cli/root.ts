import type { CommandTable } from "./command.ts";
import { type Command, command } from "./command.ts";

const load = (module: Promise<{ default: Command }>): Promise<Command> => module.then((loaded) => loaded.default);

const GROUPS: Readonly<Record<string, CommandTable>> = {
  "Every day": {
    create: () => load(import("./commands/create.ts")),
    resume: () => load(import("./commands/resume.ts")),
    list: () => load(import("./commands/list.ts")),
    diff: () => load(import("./commands/diff.ts")),
    apply: () => load(import("./commands/apply.ts")),
    pr: () => load(import("./commands/pr.ts")),
    destroy: () => load(import("./commands/destroy.ts")),
  },
  "Several agents at once": {
    attach: () => load(import("./commands/attach.ts")),
    logs: () => load(import("./commands/logs.ts")),
    wait: () => load(import("./commands/wait.ts")),
    stop: () => load(import("./commands/stop.ts")),
    batch: () => load(import("./commands/batch.ts")),
    compare: () => load(import("./commands/compare.ts")),
  },
  "Reviewing in rounds": {
    update: () => load(import("./commands/update.ts")),
    undo: () => load(import("./commands/undo.ts")),
    fork: () => load(import("./commands/fork.ts")),
  },
  "Working with a sandbox": {
    exec: () => load(import("./commands/exec.ts")),
    shell: () => load(import("./commands/shell.ts")),
    inspect: () => load(import("./commands/inspect.ts")),
    patch: () => load(import("./commands/patch.ts")),
    allow: () => load(import("./commands/allow.ts")),
    forward: () => load(import("./commands/forward.ts")),
  },
  Housekeeping: {
    doctor: () => load(import("./commands/doctor.ts")),
    warm: () => load(import("./commands/warm.ts")),
    "build-image": () => load(import("./commands/build-image.ts")),
    images: () => load(import("./commands/images.ts")),
    "list-tools": () => load(import("./commands/list-tools.ts")),
    gc: () => load(import("./commands/gc.ts")),
    completion: () => load(import("./commands/completion.ts")),
  },
  "OpenCode on this machine": {
    sync: () => load(import("./commands/sync.ts")),
    profile: () => load(import("./commands/profile.ts")),
    plugin: () => load(import("./commands/plugin.ts")),
    context: () => load(import("./commands/context.ts")),
    pack: () => load(import("./commands/pack.ts")),
    lint: () => load(import("./commands/lint.ts")),
  },
};

/** patchlab starts these itself. */
const HIDDEN: CommandTable = {
  work: () => load(import("./commands/work.ts")),
  "stop-orphan": () => load(import("./commands/stop-orphan.ts")),
  "serve-proxy": () => load(import("./commands/serve-proxy.ts")),
  "fill-cache": () => load(import("./commands/fill-cache.ts")),
};

export default command({
  description: "Run a coding agent on a copy of your repository in Docker, and get a branch back",
  examples: ['patchlab create . -p "Add unit tests for utils.ts"', "patchlab diff", "patchlab apply"],
  args: { version: { type: "boolean", description: "Print the version" } },
  groups: GROUPS,
  subCommands: Object.assign({}, ...Object.values(GROUPS), HIDDEN),
});
