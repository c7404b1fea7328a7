import { expect, test } from "bun:test";
import { User } from "../helpers/user.ts";
import { BRANCH, Workspace } from "../helpers/workspace.ts";

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
const replaceLine = (line: string, text: string, file = "a") =>
  `sed "s/^${line}$/${text}/" ${file} >tmp; mv tmp ${file}`;

async function open(user: User, uncommitted: Record<string, string> = { mine: "uncommitted\n" }) {
  await user.initRepository({ a: LINES, ".gitignore": "*.local\n" });
  user.write(uncommitted);
  return Workspace.open(user);
}

test.each([
  ["commits", ["Leftovers", "Agent", "Moved on", "Start"]],
  ["merge", [`Merge branch '${BRANCH}'`, "Leftovers", "Agent", "Moved on", "Start"]],
  ["squash", [`Apply ${BRANCH}`, "Moved on", "Start"]],
] as const)(
  "as %s, only the agent's work reaches a branch that has moved, and again after more work",
  async (mode, subjects) => {
    using user = new User();
    const workspace = await open(user);
    await workspace.session(`${replaceLine("1", "agent")}; git commit -qam Agent; touch new`);
    user.write({ a: LINES.replace("9", "host"), staged: "" });
    await user.git("commit", "-qam", "Moved on");
    await user.git("add", "staged");
    expect(await workspace.isUnapplied()).toBe(true);

    await workspace.apply(mode);
    expect((await user.git("log", "--topo-order", "--format=%s")).split("\n")).toEqual([...subjects]);
    expect(await user.git("status", "--short")).toBe("A  staged\n?? mine");
    expect(await workspace.isUnapplied()).toBe(false);
    expect(await workspace.apply(mode)).toBeUndefined();

    await workspace.session(replaceLine("agent", "again"));
    await workspace.apply(mode);
    expect(await user.git("show", "HEAD:a")).toBe(LINES.replace("1", "again").replace("9", "host").trim());
    expect(await user.git("log", "--format=%s", "--", "mine")).toBe("");
  },
);

test("on a clean, unmoved branch the agent's commits keep their ids", async () => {
  using user = new User();
  const workspace = await open(user, {});
  const { tip } = await workspace.session("touch new");
  await workspace.apply();
  expect(await user.git("rev-parse", "HEAD")).toBe(tip);
});

test("with the user's edits in the same files, the work is merged into the working tree alone", async () => {
  using user = new User();
  const workspace = await open(user, { a: LINES.replace("5", "mine"), untracked: "x\n" });
  await workspace.session(`${replaceLine("6", "agent")}; echo y >>untracked`);
  user.write({ a: LINES.replace("5", "mine").replace("1", "later") });
  const index = await user.git("ls-files", "--stage");

  expect(await workspace.apply("merge")).toMatchObject({ sharedFiles: ["a", "untracked"], commitCount: 0 });
  expect(user.read("a")).toBe("later\n2\n3\n4\nmine\nagent\n7\n8\n9\n");
  expect(user.read("untracked")).toBe("x\ny\n");
  expect([await user.git("ls-files", "--stage"), await user.git("log", "--format=%s")]).toEqual([index, "Start"]);
  expect(await workspace.isUnapplied()).toBe(false);

  await workspace.session(replaceLine("agent", "again"));
  await workspace.apply();
  expect(user.read("a")).toContain("mine\nagain\n");
});

test("a conflict is named and left as git would; it can be given up, tried again and resolved", async () => {
  using user = new User();
  const workspace = await open(user, {});
  await workspace.session(`${replaceLine("5", "agent")}; touch new`);
  await user.commit({ a: LINES.replace("5", "host") });

  expect(await workspace.apply()).toMatchObject({ conflicts: ["a"] });
  expect(user.read("a")).toMatch(/<<<<<<< yours.*\nhost\n=======\nagent\n>>>>>>> agent/);
  expect(await user.git("status", "--short")).toBe("UU a\nA  new");
  expect(await workspace.isUnapplied()).toBe(true);
  await expect(workspace.apply()).rejects.toThrow("unresolved conflicts in a");

  await user.git("reset", "--merge");
  expect(await workspace.apply()).toMatchObject({ conflicts: ["a"] });
  await user.commit({ a: LINES.replace("5", "both") });
  expect(await workspace.apply()).toBeUndefined();
  expect(await workspace.isUnapplied()).toBe(false);
});

test("a conflict with uncommitted edits keeps both sides", async () => {
  using user = new User();
  const workspace = await open(user);
  await workspace.session(replaceLine("5", "agent"));
  user.write({ a: LINES.replace("5", "unsaved") });
  expect(await workspace.apply()).toMatchObject({ conflicts: ["a"] });
  expect(user.read("a")).toMatch(/unsaved\n=======\nagent/);
});

test("work that the user has undone is unapplied again, and work merged by hand is not", async () => {
  using user = new User();
  const workspace = await open(user, {});
  await workspace.session("touch new");
  await workspace.apply("squash");
  await user.git("reset", "-q", "--hard", "HEAD~");
  expect(await workspace.isUnapplied()).toBe(true);

  await user.git("merge", "-q", BRANCH);
  await user.commit({ new: "edited since" });
  expect(await workspace.isUnapplied()).toBe(false);
  expect(await workspace.apply()).toBeUndefined();
});

test("a file that the host has renamed gets the agent's edit", async () => {
  using user = new User();
  const workspace = await open(user, {});
  await workspace.session(replaceLine("5", "agent"));
  await user.git("mv", "a", "renamed");
  await user.commit({});
  await workspace.apply();
  expect(user.read("renamed")).toContain("agent");
});

test("an ignored file of the user's is never overwritten", async () => {
  using user = new User();
  const workspace = await open(user, { "settings.local": "precious" });
  await workspace.session("echo agent >settings.local; git add -f settings.local");
  await expect(workspace.apply()).rejects.toThrow("in the way: settings.local");
  expect(user.read("settings.local")).toBe("precious");
});

test("work merged into the working tree and then thrown away is unapplied again", async () => {
  using user = new User();
  const workspace = await open(user, { a: LINES.replace("1", "mine") });
  await workspace.session(replaceLine("9", "agent"));
  await workspace.apply();
  await user.git("reset", "-q", "--hard");
  expect(await workspace.isUnapplied()).toBe(true);
  await workspace.apply();
  expect(user.read("a")).toBe(LINES.replace("9", "agent"));
});

test("a conflict that was given up stays unapplied, whatever the user commits next", async () => {
  using user = new User();
  const workspace = await open(user, {});
  await workspace.session(replaceLine("5", "agent"));
  await user.commit({ a: LINES.replace("5", "host") });
  await workspace.apply();
  await user.git("reset", "--merge");
  for (const text of [LINES.replace("5", "host").replace("1", "elsewhere"), LINES.replace("5", "same line")]) {
    await user.commit({ a: text });
    expect(await workspace.isUnapplied()).toBe(true);
  }
});

test("a conflict leaves an index with staged work alone, and a merge in progress is refused", async () => {
  using user = new User();
  const workspace = await open(user, {});
  await workspace.session(replaceLine("5", "agent"));
  await user.commit({ a: LINES.replace("5", "host") });
  user.write({ staged: "", ".git/MERGE_HEAD": await user.git("rev-parse", "HEAD~") });
  await user.git("add", "staged");
  await expect(workspace.apply()).rejects.toThrow("in the middle of a merge");
  await user.git("merge", "--quit");
  expect(await workspace.apply()).toMatchObject({ conflicts: ["a"], stagesConflicts: false });
  expect(await user.git("status", "--short")).toBe(" M a\nA  staged");
});

test.each([
  ["a link that leads nowhere", "ln -s nowhere x.local", "echo agent >x.local", "x.local"],
  ["a folder", "mkdir x.local; touch x.local/kept", "echo agent >x.local", "x.local"],
  ["a file where a folder must go", "touch x.local", "mkdir x.local; touch x.local/new", "x.local/new"],
])("%s is in the way", async (_, mine, agents, path) => {
  using user = new User();
  const workspace = await open(user, {});
  await user.must(["sh", "-ec", mine]);
  await workspace.session(`${agents}; git add -f x.local`);
  await expect(workspace.apply()).rejects.toThrow(`in the way: ${path}`);
});

test("a file may become a folder, and a folder a file", async () => {
  using user = new User();
  await user.initRepository({ file: "1", "folder/deep/file": "1" });
  const workspace = await Workspace.open(user);
  await workspace.session("rm -r file folder; mkdir file; echo 2 >file/inner; echo 2 >folder");
  await workspace.apply();
  expect([user.read("file/inner"), user.read("folder")]).toEqual(["2\n", "2\n"]);
});

test("a commit's message survives the user's choice of encoding for logs", async () => {
  using user = new User();
  const workspace = await open(user);
  await user.git("config", "i18n.logOutputEncoding", "ISO-8859-1");
  await workspace.session(`${replaceLine("1", "agent")}; git commit -qam Größe`);
  await workspace.apply();
  expect(await user.git("log", "-1", "--encoding=UTF-8", "--format=%s")).toBe("Größe");
});

/** The agent and the user have each changed the one file that the agent touched. */
async function conflictInEveryFile(user: User) {
  await user.initRepository({ a: "start\n" });
  const workspace = await Workspace.open(user);
  await workspace.session("echo agent >a");
  await user.commit({ a: "mine\n" });
  expect((await workspace.apply())?.conflicts).toEqual(["a"]);
  return workspace;
}

test("a conflict in every file comes again after it was given up, and not after it was resolved", async () => {
  using user = new User();
  const workspace = await conflictInEveryFile(user);
  await user.git("reset", "--merge");
  await user.commit({ a: "mine again\n" });
  expect(await workspace.isUnapplied()).toBe(true);
  expect(await workspace.apply()).toMatchObject({ conflicts: ["a"], mayRepeatConflicts: false });

  await user.commit({ a: "both\n" });
  expect([await workspace.isUnapplied(), await workspace.apply()]).toEqual([false, undefined]);
});

test("with no reflog to tell what became of a conflict, that is said and not guessed", async () => {
  using user = new User();
  const workspace = await conflictInEveryFile(user);
  await user.commit({ a: "both\n" });
  await user.git("reflog", "expire", "--expire=now", "--all");
  expect(await workspace.status()).toBe("unclear");
  expect(await workspace.apply()).toMatchObject({ mayRepeatConflicts: true });
});

test("what apply remembers outlives git gc --prune=now", async () => {
  using user = new User();
  await user.initRepository({ a: "1\n2\n3\n4\n5\n" });
  const workspace = await Workspace.open(user);
  await workspace.session("echo agent >>a");
  user.write({ a: "staged\n2\n3\n4\n5\n" });
  await user.git("add", "a");
  await workspace.apply();
  await user.git("reset", "--hard");
  await user.git("gc", "--quiet", "--prune=now");
  expect(await user.git("show", "refs/patchlab/test/before-apply:a")).toStartWith("staged");
  await workspace.apply();
  expect(user.read("a")).toBe("1\n2\n3\n4\n5\nagent\n");
});

test("a branch that the user has moved back stays there", async () => {
  using user = new User();
  await user.initRepository();
  const workspace = await Workspace.open(user);
  const { tip: first } = await workspace.session("touch a");
  await workspace.session("touch b");
  await user.git("branch", "--force", BRANCH, first);
  for (const script of ["true", "touch c"])
    expect(await workspace.session(script)).toMatchObject({
      branch: `${BRANCH}-2`,
      obstacle: expect.stringContaining("moved back"),
    });
  expect(await user.git("rev-parse", BRANCH)).toBe(first);
});
