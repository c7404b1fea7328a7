// The commands that write, each in the situations that differ in what it writes.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { LocalUser } from "../helpers/local-user.ts";
import { writeFiles } from "../helpers/user.ts";
import { type Files, filesIn, repositoryState, sandboxIds } from "./observe.ts";

export interface Scenario {
  readonly name: string;
  prepare(user: LocalUser): Promise<void>;
  readonly command: readonly string[];
  /** Of an undisturbed run. */
  readonly exitCode?: number;
  /** The user's files that the command may change. Each must be as before or as after, at any moment. */
  files(user: LocalUser): Files;
  /** What a user does after the crash. It throws if a command fails that should work, or if work is lost. */
  carryOn(user: LocalUser): Promise<void>;
  /** Must end up the same as after an undisturbed run. */
  outcome(user: LocalUser): Promise<unknown>;
}

const lines = (first: string, last: string): string => `${first}\n${"same\n".repeat(2000)}${last}\n`;
const START = { "a.txt": lines("a", "a"), "b.txt": "b\n", "old/gone.txt": "gone\n", swap: "a file\n" };
const WORK = `
  sed 1s/a/agent/ a.txt >edited && mv edited a.txt && git commit -qam "Edit a"
  git rm -qr old swap && mkdir swap && echo inner >swap/inner && ln -s a.txt link
  printf 'echo hi\\n' >run.sh && chmod +x run.sh && git add -A && git commit -qm "Move things"`;
/** Gives the same files however often it runs, and wherever it was stopped. */
const TASK = "run: echo 1 >first; git add first; git commit -qm First; echo 2 >second";

const withWork = (change?: (user: LocalUser) => Promise<unknown>) => async (user: LocalUser) => {
  await user.commit(START, "Add files");
  await user.idle();
  await user.inside(WORK);
  await change?.(user);
};
const moveOn = (user: LocalUser) => user.commit({ "later.txt": "later\n" }, "Move on");
const editElsewhere = async (user: LocalUser) => {
  user.write({ "b.txt": "staged\n", "untracked.txt": "mine\n" });
  await user.git("add", "b.txt");
  user.write({ "b.txt": "staged, then edited\n" });
};
const projectFiles = (user: LocalUser): Files => filesIn(user.project);

function session(name: string, prepare: Scenario["prepare"]): Scenario {
  return {
    name,
    prepare,
    command: [name, "-p", TASK],
    files: projectFiles,
    async carryOn(user) {
      if ((await sandboxIds(user)).length === 0) return void (await user.succeed("create", "-p", TASK));
      const made = ["first", "second"].filter((file) =>
        user.containers().some(({ files }) => existsSync(join(files, "home/patchlab/workspace", file))),
      );
      const diff = await user.succeed("diff");
      for (const file of made) assert(diff.includes(`b/${file}`), `The agent's file ${file} is lost`);
      await user.succeed("resume", "-p", TASK);
    },
    outcome: async (user) => [await repositoryState(user), await user.succeed("patch")],
  };
}

function apply(name: string, flags: string[], change?: (user: LocalUser) => Promise<unknown>, exitCode = 0): Scenario {
  const command = ["apply", ...flags];
  return {
    name: `apply ${name}`,
    prepare: withWork(change),
    command,
    exitCode,
    files: projectFiles,
    async carryOn(user) {
      const result = await user.patchlab(...command);
      assert(result.exitCode === exitCode, result.stderr);
    },
    outcome: repositoryState,
  };
}

function applyPatch(name: string, folder: string): Scenario {
  const command = ["apply", folder, "../work.patch"];
  const files = (user: LocalUser): Files => filesIn(join(user.project, folder));
  return {
    name: `apply a patch ${name}`,
    prepare: withWork(async (user) => {
      await user.succeed("patch", "-o", "../work.patch");
      writeFiles(join(user.project, folder), { ...START, "a.txt": lines("a", "mine") });
    }),
    command,
    files,
    async carryOn(user) {
      const { exitCode, stderr } = await user.patchlab(...command);
      assert(exitCode === 0 || stderr.includes("already"), stderr);
    },
    outcome: async (user) => [files(user), await repositoryState(user)],
  };
}

/** The work on the branch and in the container, which must be the same. */
async function workState(user: LocalUser, ...id: string[]) {
  const inside = await user.succeed("exec", ...id, "--", "sh", "-ec", "git status --short; git log --format='%T %s'");
  const [{ baseline, branch }] = (await user.inspect(...id)).repositories;
  const onBranch = await user.git("log", "--format=%T %s", `${baseline}^..${branch}`);
  return [inside, onBranch, await user.succeed("diff", ...id), await repositoryState(user)];
}

function round(name: string, change: (user: LocalUser) => Promise<unknown>, exitCode = 0): Scenario {
  const command = name.split(" ").slice(0, 1);
  return {
    name,
    prepare: withWork(change),
    command,
    exitCode,
    files: projectFiles,
    async carryOn(user) {
      const result = await user.patchlab(...command);
      assert(result.exitCode === exitCode || result.stderr.includes("has not been undone"), result.stderr);
    },
    outcome: workState,
  };
}

async function review(user: LocalUser): Promise<void> {
  await user.git("switch", "--quiet", (await user.inspect()).repositories[0].branch);
  await user.commit({ "run.sh": "echo reviewed\n" }, "Review");
  await user.git("switch", "--quiet", "main");
}

function destroy(name: string, ...flags: string[]): Scenario {
  return {
    name,
    prepare: withWork(async (user) => user.succeed("apply").then(() => editElsewhere(user))),
    command: ["destroy", ...flags],
    files: projectFiles,
    async carryOn(user) {
      if ((await sandboxIds(user)).length > 0) await user.succeed("destroy", ...flags);
    },
    outcome: async (user) => [await repositoryState(user), await sandboxIds(user), user.containers().length],
  };
}

const BATCH = ["batch", "../one.md", "../two.md", "--jobs=1", "--verify=test -f second"];
const FORK = ["fork", "--name=second"];
const SYNC = ["sync", "--profile", "cheap:local/small"];
const configFiles = (user: LocalUser): Files =>
  Object.fromEntries(Object.entries(filesIn(user.openCodeConfig)).filter(([path]) => !path.endsWith(".tmp")));

export const SCENARIOS: readonly Scenario[] = [
  session("create", async (user) => {
    await user.commit(START);
    await editElsewhere(user);
  }),
  session("resume", withWork(editElsewhere)),
  apply("as it is", []),
  apply("commit by commit", [], async (user) => moveOn(user).then(() => editElsewhere(user))),
  apply("as a merge", ["--merge"], moveOn),
  apply("as a squash", ["--merge=squash"], editElsewhere),
  apply("beside an edit", [], async (user) => user.write({ "a.txt": lines("a", "mine") })),
  apply("against a commit", [], (user) => user.commit({ "a.txt": lines("mine", "a") }), 1),
  apply("against an edit", [], async (user) => user.write({ "a.txt": lines("mine", "a") }), 1),
  applyPatch("in a repository", "."),
  applyPatch("in a plain folder", "../home/plain"),
  apply("some paths", ["--", "a.txt", "swap"], editElsewhere),
  {
    ...apply("to a branch", ["--branch=work"], moveOn),
    outcome: async (user) => [await repositoryState(user), await user.git("log", "--format=%T %s", "work")],
  },
  round("update after a review", async (user) => {
    await review(user);
    await moveOn(user);
    await editElsewhere(user);
  }),
  round("update into a conflict", (user) => user.commit({ "a.txt": lines("mine", "a"), swap: "changed\n" }), 1),
  round("undo across an update", async (user) => {
    await user.succeed("resume", "-p", TASK);
    await moveOn(user);
    await user.succeed("update");
  }),
  {
    name: "fork",
    prepare: withWork(),
    command: FORK,
    files: projectFiles,
    async carryOn(user) {
      if ((await sandboxIds(user)).length === 1) await user.succeed(...FORK);
    },
    async outcome(user) {
      const [original = ""] = await sandboxIds(user);
      return [await workState(user, original), await workState(user, "second")];
    },
  },
  {
    name: "stop",
    prepare: withWork((user) => user.containers()[0]?.text(["touch", "workspace/uncollected"]) ?? assert.fail()),
    command: ["stop"],
    files: projectFiles,
    carryOn: async (user) => void (await user.succeed("stop")),
    outcome: async (user) => [await user.succeed("patch"), user.containers()[0]?.record?.isRunning],
  },
  {
    name: "batch",
    prepare: async (user) => writeFiles(user.root, { "one.md": TASK, "two.md": TASK }),
    command: BATCH,
    files: projectFiles,
    carryOn: async (user) => void (await user.succeed(...BATCH)),
    outcome: async (user) => [
      (await sandboxIds(user)).length,
      await user.succeed("patch", "one"),
      await user.succeed("patch", "two"),
    ],
  },
  destroy("destroy one"),
  destroy("destroy those applied", "--applied"),
  {
    name: "sync",
    prepare: async (user) =>
      writeFiles(user.openCodeConfig, { "opencode.jsonc": '{\n  // Mine\n  "theme": "dark",\n}\n' }),
    command: SYNC,
    files: configFiles,
    carryOn: async (user) => void (await user.succeed(...SYNC)),
    async outcome(user) {
      const synced = filesIn(user.openCodeConfig);
      await user.succeed("sync", "--undo");
      return [synced, filesIn(user.openCodeConfig)];
    },
  },
];
