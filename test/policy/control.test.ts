import { expect, test } from "bun:test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readFiles } from "../../src/workspace/git/objects.ts";
import { Repository } from "../../src/workspace/repository.ts";
import { LocalUser } from "../helpers/local-user.ts";
import { isAlive } from "../helpers/sandbox.ts";
import { eventually } from "../helpers/terminal.ts";
import { webServer } from "../proxy/fixture.ts";

const inHome = (user: LocalUser, name: string) => join(user.containers()[0]?.files ?? "", "home/patchlab", name);
const appears = (user: LocalUser, name: string) => eventually(() => existsSync(inHome(user, name)));
/** Says that it has begun, and goes on once the test writes `go`. */
const pause = (name: string) => `touch ~/${name}; until [ -e ~/go ]; do sleep 0.1; done`;
const COMMIT = "echo mine >mine && git add mine && git commit -qm Mine";

test("a reader that has stalled holds the agent back, is not silence, and does not defeat --timeout", async () => {
  await using user = await LocalUser.start();
  const task = "echo saved >work; yes | head -c 50000000; touch finished";
  const flags = ["--tool=shell", "-p", task, "--timeout=4s", "--idle-timeout=2s", "--report=../report.json"];
  const stalled = '"$@" | { until [ -e ../report.json ]; do sleep 0.1; done; wc -c; }';
  const { stdout, stderr } = await user.run(["sh", "-c", stalled, "sh", ...user.createCommand(...flags)]);
  const report = JSON.parse(user.read("../report.json"));
  expect(report).toMatchObject({ error: "The run reached --timeout", changedFiles: [{ path: "work" }] });
  expect(stderr).not.toContain("silent");
  expect(Number(stdout)).toBeLessThan(5_000_000);
});

test("a tool that works on after its cap is stopped", async () => {
  await using user = await LocalUser.start();
  const { exitCode, report } = await user.createWithReport(
    "-p",
    "run: touch work; sleep 30; touch late",
    "--max-tokens=50",
  );
  expect([exitCode, report.changedFiles, user.processes("agent")]).toMatchObject([4, [{ path: "work" }], []]);
});

test("a command that comes during a check waits for it, and its commit is kept", async () => {
  await using user = await LocalUser.start();
  const run = user.start(user.createCommand("-p", "Hello", "--verify", `touch litter; ${pause("checking")}`));
  await appears(user, "checking");
  const command = Bun.spawn([user.binary, "exec", "--", "sh", "-c", COMMIT], {
    cwd: user.project,
    env: user.env,
    stderr: "pipe",
  });
  const { value } = await command.stderr.getReader().read();
  writeFileSync(inHome(user, "go"), "");
  expect(Buffer.from(value ?? []).toString()).toContain("Waiting for the check");
  expect([(await run.result).exitCode, await command.exited]).toEqual([0, 0]);
  expect(await user.inside("git log -1 --format=%s; ls")).toBe("Mine\nREADME.md\nmine");
});

test("a check that comes during a command is not undone", async () => {
  await using user = await LocalUser.start();
  await user.idle();
  const command = user.start([user.binary, "exec", "--", "sh", "-c", `${pause("entered")}; ${COMMIT}; touch ~/done`]);
  await appears(user, "entered");
  const run = await user.patchlab(
    "resume",
    "-p",
    "Hello",
    "--verify",
    "touch ~/go; until [ -e ~/done ]; do sleep 0.1; done",
  );
  await command.result;
  expect(await user.inside("git log -1 --format=%s")).toBe("Mine");
  expect(run).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("will not be undone") });
});

test("a workspace that was removed is rebuilt, with its set-up, and the loss is not taken for work", async () => {
  await using user = await LocalUser.start();
  await user.succeed("create", "--setup", "touch installed", "-p", "run: echo one >work");
  const removal = await user.patchlab(
    "resume",
    "-p",
    "run: cd; rm -rf workspace; mkdir -p workspace/.tool; touch workspace/.tool/log",
  );
  expect(removal.stderr).toContain("was removed in the sandbox");
  expect(await user.inside("ls")).toBe("README.md\ninstalled\nwork");
  expect(await user.succeed("diff", "--stat")).toMatch(/^ work \| 1 \+\n 1 file changed/);
  await user.succeed("resume", "-p", "Again");
  expect(user.model.requests.at(-1)?.history).toHaveLength(2);
});

test("a workspace that was removed is back for the check, within the same session", async () => {
  await using user = await LocalUser.start();
  const { exitCode, stderr } = await user.create("-p", "run: rm -rf ~/workspace", "--verify", "test -e README.md");
  expect([exitCode, stderr]).toEqual([0, expect.not.stringMatching(/cut off|rebuilding/)]);
});

test("a tool's config that is too large in the sandbox is not read", async () => {
  await using user = await LocalUser.start(undefined, { "large.json": " ".repeat(5_000_000), "small.json": "{}" });
  await user.must(["ln", "-s", "nowhere", "dangling.json"]);
  await user.must(["ln", "-s", "large.json", "link.json"]);
  await user.commit({});
  const sizes: Record<string, number> = {};
  const admits = (path: string, bytes: number) => {
    sizes[path] = bytes;
    return bytes < 100;
  };
  const texts = await readFiles(new Repository(user.project, user.root).host, "HEAD", ["."], /json$/, admits);
  expect([...texts.keys()]).toEqual(["small.json"]);
  expect(sizes).toEqual({ "dangling.json": 0, "large.json": 5_000_000, "link.json": 5_000_000, "small.json": 2 });
});

test("a script is not run again with the words of a failed check", async () => {
  await using user = await LocalUser.start();
  const { exitCode, report } = await user.createWithReport("--tool=shell", "-p", "true", "--verify", "false");
  expect([exitCode, report.status, report.attempts.length]).toEqual([3, "check failed", 1]);
});

test("when the work cannot be collected, only that is said", async () => {
  await using user = await LocalUser.start();
  const { exitCode, stderr } = await user.create("-p", "run: echo one >work; echo '[broken' >>.git/config");
  expect(exitCode).toBe(1);
  expect(stderr).toContain(`could not be collected into ${join(user.state, user.archives()[0] ?? "")}`);
  expect(stderr).not.toMatch(/No changes|patchlab apply/);
});

test("a dead proxy comes back on its port, and a running agent's files are left alone", async () => {
  await using user = await LocalUser.start();
  using server = webServer();
  const task = `run: echo edited >~/.config/scripted; ${pause("working")}`;
  const run = user.start(user.createCommand("--network=locked", `--host-port=${server.port}`, "-p", task));
  await appears(user, "working");
  const proxy = () => JSON.parse(readFileSync(join(user.state, user.archives()[0] ?? "", "host-proxy.json"), "utf8"));
  const { pid, listeners } = proxy();
  process.kill(pid, "SIGKILL");
  await eventually(() => !isAlive(pid));
  const config = await user.inside("cat ~/.config/scripted; touch ~/go");
  await run.result;
  expect([config, isAlive(proxy().pid), proxy().listeners]).toEqual(["edited", true, listeners]);
});

test("settings that are too large and context that is no file are refused before anything is made", async () => {
  await using user = await LocalUser.start();
  expect((await user.create("-p", "Hello", "--context", "/dev/zero")).stderr).toContain("/dev/zero is a device");
  user.write({ ".patchlab.json": { environment_variables: { LARGE: "x".repeat(200_000) } } });
  expect((await user.create("-p", "Hello")).stderr).toContain(".patchlab.json is larger than 64 KiB");
  expect(user.archives()).toEqual([]);
});

test("a filter of the agent's does not hold up a collection", async () => {
  await using user = await LocalUser.start();
  await user.idle();
  await user.inside(
    "git config filter.slow.clean 'sleep 100'; echo 'new filter=slow' >.git/info/attributes; echo 1 >new",
  );
  expect(await user.succeed("diff")).toContain("+1");
});

test("a step that hangs in the container is given up, and destroy --force does not wait for it", async () => {
  await using user = await LocalUser.start();
  await user.idle();
  await user.containers()[0].text(["sh", "-c", "cd workspace/.git; rm config; mkfifo config"]);
  const limited = await user.run([user.binary, "diff"], { env: { LOCAL_LONGEST_STEP_MS: "2000" } });
  expect(limited).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("did not end within") });
  await user.succeed("destroy", "--force");
  expect([user.archives(), user.containers()]).toEqual([[], []]);
}, 60_000);
