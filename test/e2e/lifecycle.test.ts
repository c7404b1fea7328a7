import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { BINARY } from "../../scripts/build.ts";
import { startScriptedModel } from "../../scripts/scripted-model.ts";
import { isAlive, SandboxUser } from "../helpers/sandbox.ts";
import { eventually, Terminal } from "../helpers/terminal.ts";

const ENDLESS_TASK = "run: echo saved >work.txt; sleep 1000";
const AGENT_PROCESSES = "pgrep -af 'opencod[e]|sleep 100[0]' || true";

async function startEndlessSession(user: SandboxUser, ...flags: string[]) {
  const session = user.start(user.createCommand("-p", ENDLESS_TASK, ...flags));
  await eventually(() => user.model.requests.length > 0);
  await eventually(async () => (await user.inside("pgrep -fx 'sleep 1000' || true")) !== "");
  return session;
}

test("a running session can be diffed but not resumed or destroyed, and Ctrl-C stops it and collects", async () => {
  await using user = await SandboxUser.start(1);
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
  session.child.kill("SIGINT");
  expect(await session.result).toMatchObject({ exitCode: 130, stderr: expect.stringContaining("work.txt | 1") });
  expect(await user.inside(AGENT_PROCESSES)).toBe("");
});

test("--timeout stops the agent inside, and exits with 124", async () => {
  await using user = await SandboxUser.start(2);
  expect(await user.create("-p", ENDLESS_TASK, "--timeout", "4s")).toMatchObject({
    exitCode: 124,
    stderr: expect.stringContaining("timed out"),
  });
  expect(await user.inside(AGENT_PROCESSES)).toBe("");
});

test("after kill -9, the next command stops the agent and finds its work and its conversation", async () => {
  await using user = await SandboxUser.start(2);
  const session = await startEndlessSession(user);
  session.child.kill("SIGKILL");
  await session.child.exited;
  expect((await user.patchlab("diff")).stdout).toContain("+saved");
  expect(await user.inside(AGENT_PROCESSES)).toBe("");
  expect(await user.inspect()).toMatchObject({
    sessions: [{ status: "interrupted" }],
    conversation: { model: "scripted/main" },
  });
});

test("the container is confined, and the proxy serves it alone and comes back when killed or stopped", async () => {
  await using user = await SandboxUser.start(1);
  const [id, neighbour] = await Promise.all([user.idle(), user.idle()]);
  const { container, archive, forwards } = await user.inspect(id);
  const [{ Mounts, HostConfig, NetworkSettings }] = JSON.parse(await user.must(["docker", "inspect", container]));
  expect([Mounts, HostConfig.CapDrop, HostConfig.SecurityOpt]).toEqual([[], ["ALL"], ["no-new-privileges"]]);
  const exec = (sandbox: string, ...argv: string[]) => user.patchlab("exec", sandbox, "--", ...argv);
  expect((await exec(id, "sh", "-c", "id -un; echo $HOME $PWD")).stdout).toBe(
    "patchlab\n/home/patchlab /home/patchlab/workspace\n",
  );

  const proxy = () => JSON.parse(user.read(join(archive, "host-proxy.json")));
  const fetchFrom = async (sandbox: string) =>
    (await exec(sandbox, "curl", "-s", `host.patchlab.internal:${forwards[0].listenPort}`)).stdout;
  expect(proxy().bindAddress).toBe(NetworkSettings.Networks.bridge.Gateway);
  expect([await fetchFrom(id), await fetchFrom(neighbour)]).toEqual([expect.stringContaining("models"), ""]);

  const { pid } = proxy();
  process.kill(pid, "SIGKILL");
  await eventually(() => !isAlive(pid));
  expect(await fetchFrom(id)).toContain("models");

  await exec(id, "touch", "before-the-stop");
  await user.must(["docker", "stop", container]);
  expect((await user.patchlab("list")).stdout).toMatch(new RegExp(`${id} +stopped`));
  expect((await user.patchlab("diff", id)).stdout).toContain("before-the-stop");
  expect(await fetchFrom(id)).toContain("models");
  expect(await user.patchlab("diff")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("several sandboxes"),
  });
});

test("exec passes stdin, arguments and the exit code; patch and apply carry what it did", async () => {
  await using user = await SandboxUser.start(1);
  await user.git("clone", "-q", ".", "../clone");
  user.write({ mine: "uncommitted" });
  await user.idle();
  const bytes = new Uint8Array([0, 255, 13, 10]);
  const result = await user.run([BINARY, "exec", "--", "sh", "-c", 'cat >"$1"; exit 7', "sh", "--help me"], {
    input: bytes,
  });
  expect(result).toEqual({ exitCode: 7, stdout: "", stderr: "" });

  await user.must([BINARY, "patch", "-o", "../work.patch"]);
  await user.must([BINARY, "apply", "../clone", "../work.patch"]);
  expect(await Bun.file(join(user.root, "clone/--help me")).bytes()).toEqual(bytes);
  expect(await user.git("-C", "../clone", "status", "--short")).toBe('?? "--help me"');
  expect(await user.patchlab("apply", "../clone", "../work.patch")).toMatchObject({ exitCode: 1 });

  expect((await user.patchlab("apply", "--merge", "--dry-run")).stdout).toContain("Would add 2 commits");
  expect(await user.git("log", "--format=%s")).toBe("Start");
  await user.must([BINARY, "apply", "--merge"]);
  expect(await user.git("ls-files")).toBe("--help me\nREADME.md");
});

test("a staged key in the agent's work is an error until it is taken out", async () => {
  await using user = await SandboxUser.start(1);
  user.env.GROQ_API_KEY = "gsk_0123456789abcdef";
  const id = await user.idle();
  await user.inside("echo $GROQ_API_KEY >notes.txt");
  const { exitCode, stdout, stderr } = await user.patchlab("diff", "--verbose");
  expect([exitCode, stdout]).toEqual([1, ""]);
  expect(stderr).toContain(`refs/patchlab/${id}/quarantine`);
  expect(stderr).not.toContain("gsk_0123456789abcdef");
  await user.inside("echo harmless >notes.txt");
  expect(await user.patchlab("diff")).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("+harmless") });
  const told = await user.patchlab("resume", "-p", "run: echo $GROQ_API_KEY gsk_0123456789abcdef");
  expect(told.stdout).toBe("Output: [credential] [credential]\n");
  expect(told.stderr).toContain("$GROQ_API_KEY [credential]");
});

test("on a terminal, shell works, diff shows no control codes, and destroy asks before it drops a stash", async () => {
  await using user = await SandboxUser.start(1);
  await user.idle();
  await using terminal = await Terminal.open(user);
  await terminal.enter("patchlab shell");
  await terminal.waitFor("~/workspace$");
  await terminal.enter("printf '\\033]2;hijacked\\007text\\n' >evil; exit");
  await terminal.waitFor(/^exit\nbash-/m);
  await terminal.enter("patchlab diff");
  await terminal.waitFor("+^[]2;hijackedtext");

  await user.inside("git stash -qu");
  await terminal.enter("clear; patchlab destroy");
  await terminal.waitFor(/a stash.*lose that work/s);
  await terminal.press("Enter");
  await terminal.waitFor("was kept");
  await terminal.enter("clear; patchlab destroy");
  await terminal.waitFor("lose that work");
  await terminal.press("y");
  await terminal.waitFor("Destroyed sandbox");
  expect(await user.containers()).toEqual([]);
});

test("a sandbox whose repository is gone can still be destroyed, and foreign folders are left alone", async () => {
  await using user = await SandboxUser.start(1);
  user.writeHome({ ".patchlab/0a1b2c3d-old/manifest.json": { format_version: 0 } });
  const id = await user.idle();
  rmSync(user.project, { recursive: true });
  const run = (...args: string[]) => user.run([BINARY, ...args], { cwd: user.home });
  expect((await run("diff", id)).stderr).toContain("is no longer at");
  expect((await run("destroy", id, "--force")).exitCode).toBe(0);
  expect(await run("list", "--json")).toEqual({ exitCode: 0, stdout: "[]\n", stderr: "" });
  expect(user.read(join(user.state, "0a1b2c3d-old/manifest.json"))).toContain("format_version");
});

test.each([
  [[], "The TUI needs a terminal"],
  [["-p", "x", "--no-interactive"], "cannot be combined"],
  [["--no-interactive", "--passthrough=--pure"], "--passthrough has no effect"],
  [["--prompt-file", "README.md"], "--prompt-file needs a prompt"],
  [["-p"], "The prompt is empty"],
  [["-p", "x", "--passthrough=--continue"], "cannot carry --continue"],
  [["-p", "x", "--host-port", "99999"], "takes a port"],
])("create %j is a usage error that leaves nothing behind", async (args, message) => {
  await using user = await SandboxUser.start(1);
  expect(await user.create(...args)).toEqual({ exitCode: 2, stdout: "", stderr: expect.stringContaining(message) });
  expect(user.archives()).toEqual([]);
});

test("an engine that does not answer is named, with the fix", async () => {
  await using user = await SandboxUser.start(1);
  const result = await user.run(user.createCommand("--no-interactive"), {
    env: { DOCKER_HOST: `unix://${user.root}/none.sock` },
  });
  expect(result).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/engine does not answer.*systemctl start docker/s),
  });
  expect([user.archives(), await user.git("branch", "--list", "patchlab/*")]).toEqual([[], ""]);
});

test("work done through exec outlives both its container and the worktree that it came from", async () => {
  await using user = await SandboxUser.start(1);
  await user.git("worktree", "add", "-q", "../side");
  await user.plain("../side");
  await user.inside("echo kept >new");
  await user.must(["docker", "rm", "--force", ...(await user.containers())]);
  await user.git("worktree", "remove", "../side");
  await user.must([BINARY, "apply"]);
  await user.must([BINARY, "destroy"]);
  expect([user.read("new"), await user.git("branch", "--list", "patchlab/*")]).toEqual(["kept\n", ""]);
});

test("a check's changes are never collected, while it runs or after kill -9, and the user's later edits are", async () => {
  await using user = await SandboxUser.start(1);
  const check = "rm work; touch junk; sleep 1000";
  const session = user.start(user.createCommand("--tool=shell", "-p", "touch work", "--verify", check));
  await eventually(async () => (await user.patchlab("exec", "--", "test", "-e", "junk")).exitCode === 0);
  const changed = async () => (await user.must([BINARY, "diff"])).match(/(?<=^diff --git a\/)\w+/gm);
  expect(await changed()).toEqual(["work"]);
  session.child.kill("SIGKILL");
  await session.child.exited;
  await user.inside("touch mine");
  expect(await changed()).toEqual(["mine", "work"]);
});

test("a proxy that is killed during a session comes back with the port of that session's model", async () => {
  await using user = await SandboxUser.start(1);
  using studio = startScriptedModel(() => new Promise(() => {}), 1234);
  const session = user.start(user.createCommand("-p", "Hello", "--model", "lmstudio/openai/gpt-oss-20b"));
  await eventually(() => studio.requests.length > 0);
  const { archive, forwards } = await user.inspect();
  const { pid } = JSON.parse(user.read(join(archive, "host-proxy.json")));
  process.kill(pid, "SIGKILL");
  await eventually(() => !isAlive(pid));
  await user.inside("true");
  expect(forwards).toContainEqual(expect.objectContaining({ port: 1234 }));
  expect((await user.inspect()).forwards).toEqual(forwards);
  session.child.kill("SIGINT");
  await session.result;
});
