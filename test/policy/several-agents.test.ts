import { expect, test } from "bun:test";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { obey, silence, work } from "../helpers/local/model.ts";
import { LocalUser } from "../helpers/local-user.ts";
import { isAlive } from "../helpers/sandbox.ts";
import { eventually, Terminal } from "../helpers/terminal.ts";

const shellTask = (user: LocalUser, name: string, script: string, ...flags: string[]) =>
  user.must(user.createCommand("--tool=shell", "-d", "--name", name, "-p", script, ...flags));
const listed = async (user: LocalUser, ...flags: string[]) =>
  JSON.parse(await user.succeed("list", "--json", ...flags));
const entries = async (user: LocalUser, ...flags: string[]) =>
  (await user.succeed("logs", "--json", ...flags)).split("\n").map((line) => JSON.parse(line));

test("a name works in place of an id, is unique in its repository, and is free again after destroy", async () => {
  await using user = await LocalUser.start();
  const rivals = await Promise.all([1, 2].map(() => user.create("--no-interactive", "--name", "café")));
  expect(rivals.map(({ exitCode }) => exitCode).sort()).toEqual([0, 2]);
  const [id] = user.archives();
  expect([user.archives().length, (await user.inspect("cafe\u0301")).id]).toEqual([1, id]);
  expect(await user.succeed("completion", "suggest", "--", "attach", "caf")).toStartWith("café\t");

  const other = join(user.root, "other");
  await user.git("clone", "--quiet", ".", other);
  const otherId = await user.must(user.createCommand("--no-interactive", "--name", "café"), { cwd: other });
  expect(JSON.parse(await user.must([user.binary, "inspect", "café", "--json"], { cwd: other })).id).toBe(otherId);
  expect((await user.run([user.binary, "diff", "café"], { cwd: user.root })).stderr).toContain(
    "Several sandboxes are named",
  );
  expect((await listed(user, "--here")).map((one) => one.id)).toEqual([id]);
  expect(await user.succeed("list")).toMatch(/REPOSITORY.*\n.*café +new +none .* project\n.* other$/);

  await user.succeed("destroy", "café");
  await user.idle("--name", "café");
  for (const bad of ["", "a b", "../x", "deadbeef", "db", "x".repeat(65)])
    expect((await user.create("--no-interactive", `--name=${bad}`)).exitCode).toBe(2);
});

test("detached runs end in their own states, which list shows and wait exits with", async () => {
  await using user = await LocalUser.start();
  await Promise.all([
    shellTask(user, "good", "echo a >a", "--verify", "test -f a", "--report", "report.json"),
    shellTask(user, "wrong", "true", "--verify", "echo broken; exit 5"),
    shellTask(user, "late", "sleep 600", "--timeout", "300ms"),
    shellTask(user, "endless", "echo b >b; touch ~/begun; sleep 600"),
  ]);
  expect(await user.patchlab("wait", "good", "wrong", "late")).toMatchObject({
    exitCode: 3,
    stdout: "good  passed\nwrong  check failed\nlate  timed out\n",
  });
  expect(JSON.parse(user.read("report.json")).status).toBe("passed");
  expect(await listed(user, "--state", "working,check-failed")).toHaveLength(2);
  expect((await user.patchlab("resume", "endless", "-d", "-p", "true")).stderr).toContain("patchlab attach endless");
  expect(await user.succeed("logs", "wrong")).toContain(
    "The check failed with exit code 5: echo broken; exit 5\n    broken",
  );

  await eventually(() => user.containers().some(({ files }) => existsSync(join(files, "home/patchlab/begun"))));
  await user.succeed("stop", "endless");
  expect((await user.patchlab("wait", "endless")).exitCode).toBe(130);
  await user.succeed("apply", "good");
  expect(await user.succeed("diff", "endless")).toContain("+b");
  expect(user.containers().map(({ record }) => record?.isRunning)).toEqual([false, false, false, false]);
  const table = await user.succeed("list");
  expect(table).toMatch(/good +applied +1 file \+1 -0 +- +0m +echo a >a/);
  expect(table).toMatch(/endless +interrupted +1 file/);
});

test("what is changed in a stopped container that was started by hand is still collected", async () => {
  await using user = await LocalUser.start();
  await user.plain();
  await user.succeed("stop");
  const [container] = user.containers();
  await container.wake();
  await container.text(["touch", "workspace/by-hand"]);
  await container.stop();
  expect(await user.succeed("diff")).toContain("by-hand");
});

test("a detached run that ends leaves the container running under a command of the user's", async () => {
  await using user = await LocalUser.start();
  await shellTask(user, "shared", "until [ -e ~/begun ]; do sleep 0.05; done");
  const command = user.start([user.binary, "exec", "--", "sh", "-c", "touch ~/begun; sleep 600"]);
  await user.succeed("wait");
  expect(user.containers().map(({ record }) => record?.isRunning)).toEqual([true]);
  command.child.kill("SIGINT");
  await command.result;
});

test("a detached run escalates within its caps, and its cost and log cover all its sessions", async () => {
  await using user = await LocalUser.start((request) => work(request, `echo ${request.model} >model`));
  user.model.prices = { "a/cheap": 1, "a/dear": 10 };
  const flags = ["--escalate", "a/cheap,a/dear", "--verify", "grep dear model", "--attempts", "1", "--max-cost", "1"];
  await user.must(user.createCommand("-d", "-p", "Name yourself", ...flags));
  expect(await user.succeed("logs", "-f")).toMatch(
    /Session 1.*check failed.*Session 2.*Done by a\/dear.*check passed/s,
  );
  expect(await listed(user)).toMatchObject([{ state: "passed", tokens: 440, cost: 0.00242, task: "Name yourself" }]);
  expect(new Set((await entries(user, "--session", "2")).map(({ session }) => session))).toEqual(new Set([2]));
  expect((await user.patchlab("logs", "--session", "3")).exitCode).toBe(2);
});

test("what keeps a detached run from starting is told at once, in the report too", async () => {
  await using user = await LocalUser.start();
  const { report, ...result } = await user.createWithReport("-d", "-p", "Hello", "--model", "no/such");
  expect(result).toMatchObject({
    exitCode: 1,
    stdout: "",
    stderr: expect.stringContaining("no/such is not available"),
  });
  expect([report.status, user.archives()]).toEqual(["failed", []]);
});

test("Ctrl-C while a detached run is being set up leaves nothing", async () => {
  await using user = await LocalUser.start();
  const { child, result } = user.start(user.createCommand("-d", "-p", "Hello", "--setup", "touch ~/begun; sleep 600"));
  await eventually(() => user.containers().some(({ files }) => existsSync(join(files, "home/patchlab/begun"))));
  child.kill("SIGINT");
  expect([(await result).exitCode, user.archives(), user.containers()]).toEqual([130, [], []]);
});

test("a worker that is killed takes its agent with it, and wait collects the work", async () => {
  await using user = await LocalUser.start();
  await shellTask(user, "lost", "echo kept >work; echo $PPID $$ >~/ids.new; mv ~/ids.new ~/ids; sleep 600");
  const path = join(user.containers()[0].files, "home/patchlab/ids");
  await eventually(() => existsSync(path));
  const [worker, agent] = readFileSync(path, "utf8").split(" ").map(Number);
  process.kill(worker, "SIGKILL");
  await eventually(() => !isAlive(agent));
  expect(await listed(user)).toMatchObject([{ state: "interrupted" }]);
  expect((await user.patchlab("wait")).exitCode).toBe(130);
  expect(await user.git("show", `patchlab/${user.archives()[0]}:work`)).toBe("kept");
});

test("under nohup, a run goes on when its terminal closes", async () => {
  const { promise: reply, resolve: answer } = Promise.withResolvers<{ text: string }>();
  await using user = await LocalUser.start(() => reply);
  const { child, result } = user.start(["nohup", ...user.createCommand("-p", "Hello")]);
  await eventually(() => user.model.requests.length > 0);
  child.kill("SIGHUP");
  await Bun.sleep(300);
  answer({ text: "Still here" });
  expect(await result).toMatchObject({ exitCode: 0, stdout: "Still here\n" });
});

test("stop ends a run in the foreground too, and list --watch tells of it", async () => {
  await using user = await LocalUser.start(silence);
  const { result } = user.start(user.createCommand("--name", "front", "-p", "Hello"));
  await eventually(() => user.model.requests.length > 0);
  const seen = join(user.root, "seen");
  const watch = user.start(["sh", "-c", 'exec patchlab list --watch >"$1"', "sh", seen]);
  await eventually(() => existsSync(seen) && user.read(seen));
  await user.succeed("stop", "front");
  expect((await result).exitCode).toBe(130);
  await eventually(() => user.read(seen) === "front  working\nfront  interrupted\n");
  watch.child.kill("SIGINT");
  expect((await watch.result).exitCode).toBe(0);
});

test("the log is redacted, free of control codes and bounded, and outlives the container", async () => {
  await using user = await LocalUser.start(obey);
  user.env.SCRIPTED_API_KEY = "sk-made-up-0123456789abcdef";
  await user.create("-p", "run: printf 'key \\033[31m%s' $SCRIPTED_API_KEY");
  await user.removeContainers();
  const path = join(user.state, user.archives()[0], "session-1.jsonl");
  expect(user.read(path)).not.toMatch(/0123456789|u001b/);
  expect(await user.succeed("logs")).toContain("Output: key [credential]");

  const id = await shellTask(user, "loud", "yes $(seq -s , 400) | head -c 12000000; echo the end");
  await user.succeed("wait", "loud");
  expect(statSync(join(user.state, id, "session-1.jsonl")).size).toBeLessThan(9 * 1024 ** 2);
  expect((await user.succeed("logs", "loud")).slice(-200)).toContain("the end");
});

test("the log has every line of a burst, however much of it is read at once", async () => {
  await using user = await LocalUser.start();
  await shellTask(user, "burst", "seq 300000 >~/lines; cat ~/lines; cat ~/lines >&2");
  await user.succeed("wait");
  const numbers = (await user.succeed("logs")).match(/^\d+$/gm);
  expect(numbers?.length).toBe(600_000);
});

test("a run that changes nothing offers no review, and one that fails says why its check did not run", async () => {
  await using user = await LocalUser.start();
  const { exitCode, stderr } = await user.create("--tool=shell", "-p", "exit 9", "--verify", "true");
  expect([exitCode, /Review|Apply/.test(stderr)]).toEqual([3, false]);
  expect(stderr).toContain("The agent exited with 9, so the check was not run");
});

test("a terminal that attaches takes over from the one before, and gets the exit code", async () => {
  await using user = await LocalUser.start();
  await user.must(user.createCommand("-d", "--tool=shell"));
  expect((await user.patchlab("attach")).stderr).toContain("The TUI needs a terminal");
  await using first = await Terminal.open(user);
  await using second = await Terminal.open(user);
  await first.enter("patchlab attach");
  await first.waitFor("workspace");
  await first.enter("echo seen-$((6*7)) | tee file");
  await first.waitFor("seen-42");
  await second.enter('patchlab attach; echo "exit=$?"');
  await second.waitFor("seen-42");
  await first.waitFor("Another terminal has attached");
  await second.enter("exit 7");
  await second.waitFor(/file \| 1.*exit=7/s);
});

test("work that a worker could not collect is not taken for no work", async () => {
  await using user = await LocalUser.start();
  const spoil = "echo one >work; echo '[broken' >>.git/config";
  await shellTask(user, "spoilt", spoil);
  expect((await user.patchlab("wait", "spoilt")).exitCode).toBe(1);
  expect([(await user.patchlab("destroy", "spoilt")).exitCode, user.archives().length]).toEqual([1, 1]);

  await using terminal = await Terminal.open(user);
  await terminal.enter('patchlab create --tool=shell; echo "exit=$?"');
  await terminal.waitFor("workspace");
  await terminal.enter(`${spoil}; exit`);
  expect(await terminal.waitFor("exit=1")).not.toContain("No changes");
});

test("wait and stop outlast a set-up", async () => {
  await using user = await LocalUser.start();
  const start = (name: string, script: string) =>
    user.create("--tool=shell", "--name", name, "-p", script, "--setup", "sleep 1.5");
  const runs = Promise.all([start("fails", "exit 9"), start("endless", "sleep 600")]);
  await eventually(async () => (await listed(user)).length === 2);
  const results = await Promise.all([user.patchlab("wait", "fails"), user.patchlab("stop", "endless")]);
  expect([...results, ...(await runs)].map(({ exitCode }) => exitCode)).toEqual([9, 0, 9, 130]);
});

test("update leaves the files alone under a command of the user's, and list shows its conflict, or an undo", async () => {
  await using user = await LocalUser.start();
  await user.create("--tool=shell", "-p", "echo agent >README.md", "--verify", "true");
  await user.commit({ "README.md": "mine\n" });
  const command = user.start([user.binary, "exec", "--", "sh", "-c", "touch ~/begun; sleep 600"]);
  await eventually(() => existsSync(join(user.containers()[0].files, "home/patchlab/begun")));
  expect((await user.patchlab("update")).stderr).toContain("A command of yours is running");
  command.child.kill("SIGINT");
  await command.result;
  await user.patchlab("update");
  expect(await listed(user)).toMatchObject([{ state: "conflict" }]);
  await user.succeed("undo");
  expect(await listed(user)).toMatchObject([{ state: "new" }]);
});
