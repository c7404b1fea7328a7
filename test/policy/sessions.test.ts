import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { silence } from "../helpers/local/model.ts";
import { LocalUser } from "../helpers/local-user.ts";
import { isAlive } from "../helpers/sandbox.ts";
import { eventually } from "../helpers/terminal.ts";
import { webServer } from "../proxy/fixture.ts";

const ENDLESS_TASK = "run: echo saved >work.txt; sleep 1000 & echo $! >~/pid.new; mv ~/pid.new ~/pid; wait";

/** Of the task's `sleep`. Nothing until it has begun. */
function sleeper(user: LocalUser) {
  const path = user
    .containers()
    .map(({ files }) => join(files, "home/patchlab/pid"))
    .find(existsSync);
  return path ? Number(readFileSync(path, "utf8")) : undefined;
}

async function startEndlessSession(user: LocalUser) {
  const session = user.start(user.createCommand("-p", ENDLESS_TASK));
  return { ...session, pid: Number(await eventually(() => sleeper(user))) };
}

test("a running session can be diffed, but not resumed or destroyed", async () => {
  await using user = await LocalUser.start();
  const session = await startEndlessSession(user);
  expect((await user.patchlab("diff")).stdout).toContain("+saved");
  expect((await user.inspect()).status).toBe("working");
  for (const args of [
    ["resume", "-p", "Hello"],
    ["destroy", "--force"],
  ]) {
    expect(await user.patchlab(...args)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("has a session running"),
    });
  }
  expect(isAlive(session.pid)).toBe(true);
  session.child.kill("SIGINT");
  await session.result;
});

test.each(["SIGINT", "SIGTERM", "SIGHUP"] as const)("%s stops the agent and collects", async (signal) => {
  await using user = await LocalUser.start();
  const { child, result, pid } = await startEndlessSession(user);
  child.kill(signal);
  expect(await result).toMatchObject({ exitCode: 130, stderr: expect.stringContaining("work.txt | 1") });
  expect([isAlive(pid), user.processes("agent")]).toEqual([false, []]);
  expect(await user.git("show", `patchlab/${user.archives()[0]}:work.txt`)).toBe("saved");
});

test("--timeout stops an agent that is at work, keeps the work, and exits with 124", async () => {
  await using user = await LocalUser.start();
  const { report, ...result } = await user.createWithReport("-p", ENDLESS_TASK, "--timeout", "3s");
  expect(result).toMatchObject({ exitCode: 124, stderr: expect.stringContaining("timed out") });
  expect(sleeper(user)).toBeNumber();
  expect([isAlive(Number(sleeper(user))), user.processes("agent")]).toEqual([false, []]);
  expect(await user.git("show", `${report.branch}:work.txt`)).toBe("saved");
});

test("after kill -9, the agent is stopped, and the next command finds its work and its conversation", async () => {
  await using user = await LocalUser.start();
  const { child, pid } = await startEndlessSession(user);
  child.kill("SIGKILL");
  await child.exited;
  await eventually(() => !isAlive(pid));
  expect((await user.patchlab("diff")).stdout).toContain("+saved");
  expect(await user.inspect()).toMatchObject({
    sessions: [{ status: "interrupted" }],
    conversation: { model: "scripted/main" },
  });
});

test("of two resumes that start together, one gets the session and the other is refused", async () => {
  const { promise: reply, resolve: answer } = Promise.withResolvers<{ text: string }>();
  await using user = await LocalUser.start(() => reply);
  await user.idle();
  const rivals = [user.patchlab("resume", "-p", "One"), user.patchlab("resume", "-p", "Two")];
  expect(await Promise.race(rivals)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("has a session running"),
  });
  answer({ text: "Done" });
  expect((await Promise.all(rivals)).map(({ exitCode }) => exitCode).sort()).toEqual([0, 1]);
  expect([user.model.requests.length, (await user.inspect()).sessions.length]).toEqual([1, 1]);
});

test("commands that race to rebuild a lost container build it once", async () => {
  await using user = await LocalUser.start();
  await user.idle("--setup", "sleep 1");
  await user.removeContainers();
  const before = user.engine.log().length;
  await Promise.all(["a", "b", "c"].map((name) => user.inside(`touch ${name}`)));
  expect(
    user.engine
      .log()
      .slice(before)
      .filter(({ action }) => action === "create"),
  ).toHaveLength(1);
  expect(await user.git("ls-tree", "--name-only", `patchlab/${user.archives()[0]}`)).toBe("README.md\na\nb\nc");
});

test("a check's changes are never collected, while it runs or after kill -9, and the user's later edits are", async () => {
  await using user = await LocalUser.start();
  const check = "rm work; touch junk; sleep 1000";
  const session = user.start(user.createCommand("--tool=shell", "-p", "touch work", "--verify", check));
  await eventually(() =>
    user.containers().some(({ files }) => existsSync(join(files, "home/patchlab/workspace/junk"))),
  );
  const changed = async () => (await user.succeed("diff")).match(/(?<=^diff --git a\/)\w+/gm);
  expect(await changed()).toEqual(["work"]);
  session.child.kill("SIGKILL");
  await session.child.exited;
  await user.inside("touch mine");
  expect(await changed()).toEqual(["mine", "work"]);
});

test("a proxy that is killed during a session comes back with the port of that session's model", async () => {
  await using user = await LocalUser.start(silence);
  using studio = webServer();
  const model = `port-${studio.port}/any`;
  user.model.prices[model] = null;
  const session = user.start(user.createCommand("-p", "Hello", "--model", model));
  await eventually(() => user.model.requests.length > 0);
  const { archive, forwards } = await user.inspect();
  const { pid } = JSON.parse(user.read(join(archive, "host-proxy.json")));
  process.kill(pid, "SIGKILL");
  await eventually(() => !isAlive(pid));
  await user.inside("true");
  expect(forwards).toContainEqual(expect.objectContaining({ port: studio.port }));
  expect((await user.inspect()).forwards).toEqual(forwards);
  session.child.kill("SIGINT");
  await session.result;
});
