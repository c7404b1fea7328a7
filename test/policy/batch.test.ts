import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { obey, silence, TOKENS_PER_REQUEST, work } from "../helpers/local/model.ts";
import { LocalUser } from "../helpers/local-user.ts";
import { eventually, Terminal } from "../helpers/terminal.ts";
import { writeFiles } from "../helpers/user.ts";

/** Beside the repository. Returns their paths. */
function writeTasks(user: LocalUser, tasks: Record<string, string>) {
  writeFiles(join(user.root, "tasks"), tasks);
  return Object.keys(tasks).map((name) => join(user.root, "tasks", name));
}

function each(user: LocalUser, lines: string[], prompt: string, ...flags: string[]) {
  return ["batch", "--each", ...writeTasks(user, { list: lines.join("\n") }), "-p", prompt, ...flags];
}

const results = (json: string) => JSON.parse(json).map(({ name, status }) => `${name} ${status}`);

test("tasks share a baseline and a set-up, follow their front matter, and leave their containers stopped", async () => {
  await using user = await LocalUser.start((request) => {
    // After the first task has begun, so that a second snapshot would differ.
    user.write({ "README.md": "Edited meanwhile\n" });
    return work(request, `echo ${request.model} >model`);
  });
  user.write({ "README.md": "Edited\n" });
  const files = writeTasks(user, {
    "first.md": "Name yourself",
    "My second.md":
      "\uFEFF---\r\nmodel: scripted/other # dearer\r\nverify: grep other model\r\n---\r\nName yourself\r\n",
    "third.md": "---\nescalate: [scripted/other, scripted/main]\n---\nName yourself",
    "fourth.md": "---\ntool: shell\n---\necho shell >model",
  });
  const flags = [
    "--verify",
    "grep main model",
    "--attempts",
    "1",
    "--jobs",
    "2",
    "--setup",
    `echo ran >>${user.root}/set-up`,
  ];
  const { exitCode, stdout, stderr } = await user.patchlab(
    "batch",
    ...files,
    ...flags,
    "--json",
    "--html",
    "../page.html",
  );
  expect([exitCode, results(stdout)]).toEqual([
    3,
    ["first passed", "My-second passed", "third passed", "fourth check failed"],
  ]);
  expect(new Set(JSON.parse(stdout).map(({ repositories }) => repositories[0].baseline)).size).toBe(1);
  // Once for each of the two tools.
  expect(user.read("../set-up")).toBe("ran\nran\n");
  expect(stderr).toMatch(/^third +\| Escalating/m);
  expect(user.containers().map(({ record }) => record?.isRunning)).toEqual([false, false, false, false]);
  expect(user.archives()).toHaveLength(4);
  expect(user.read("../page.html")).toContain("scripted/other");
  expect(await user.succeed("diff", "My-second")).toContain("+scripted/other");
});

test("a list's line stays text in a script and in the check", async () => {
  await using user = await LocalUser.start();
  const lines = ["src/a b.ts", "", "$(touch hacked); '$&", "src/a-b.ts"];
  const check = 'test "$(cat item)" = "$PATCHLAB_ITEM" && test ! -e hacked';
  const { exitCode, stdout } = await user.patchlab(
    ...each(user, lines, "printf %s {} >item", "--escalate=shell:default", "--verify", check),
  );
  expect([exitCode, stdout]).toEqual([
    0,
    expect.stringMatching(/src-a-b.ts-\w{6} +passed.*touch-hacked +passed.*3 tasks: 3 passed/s),
  ]);
});

test("nothing starts until every task is found sound", async () => {
  await using user = await LocalUser.start();
  await user.idle("--name", "taken");
  const refusals = {
    "---\nverfy: x\n---\nGo": "bad.md:2: verfy: unknown key; the nearest valid one is verify",
    "---\nmodel: no/such\n---\nGo": "no/such is not available",
    "---\ntool: nosuch\n---\nGo": "There is no tool named nosuch",
    "---\nverify: x\nGo": "no closing ---",
    "\n": "has no prompt",
  };
  for (const [text, message] of Object.entries(refusals))
    expect((await user.patchlab("batch", ...writeTasks(user, { "good.md": "Go", "bad.md": text }))).stderr).toContain(
      message,
    );
  expect((await user.patchlab("batch", ...writeTasks(user, { "good.md": "Go", "taken.md": "Go" }))).stderr).toContain(
    "named taken already",
  );
  expect((await user.patchlab(...each(user, ["a"], "{}", "--max-total-cost", "1", "--tool=shell"))).exitCode).toBe(2);
  expect((await user.patchlab(...each(user, ["x"], "{}", "--copy", "missing"))).exitCode).toBe(1);
  expect((await user.patchlab("wait", "--batch")).stdout).toContain("could not start");
  expect([user.model.requests, user.archives().length]).toEqual([[], 1]);
});

test("a batch that is killed carries on, and repeats no task that has passed, even one whose sandbox is gone", async () => {
  let isStuck = true;
  await using user = await LocalUser.start((request) =>
    isStuck && request.prompt === "Do y" ? silence() : obey(request),
  );
  const command = each(user, ["x", "y", "z"], "Do {}", "--jobs", "1", "--report", "../report.json");
  const { child } = user.start([user.binary, ...command]);
  await eventually(() => user.model.requests.length === 2);
  await eventually(() => existsSync(join(user.root, "report.json")));
  expect(results(user.read("../report.json"))).toEqual(["x completed"]);
  expect((await user.patchlab(...command)).stderr).toContain("A batch is running");
  child.kill("SIGKILL");
  await child.exited;
  expect(await user.patchlab("wait", "--batch")).toMatchObject({
    exitCode: 130,
    stdout: expect.stringContaining("cut off"),
  });

  isStuck = false;
  await user.succeed("destroy", "x");
  await user.succeed(...command);
  expect(results(user.read("../report.json"))).toEqual(["x completed", "y completed", "z completed"]);
  await user.succeed(...command, "--again");
  expect(user.model.requests.map(({ prompt }) => prompt)).toEqual(["Do x", "Do y", "Do y", "Do z", "Do x"]);
});

test("a total cap holds across tasks and across tries", async () => {
  await using user = await LocalUser.start();
  const batch = (requests: number) =>
    user.patchlab(
      ...each(
        user,
        ["w", "x", "y", "z"],
        "Do {}",
        "--jobs=1",
        "--json",
        `--max-total-tokens=${requests * TOKENS_PER_REQUEST - 1}`,
      ),
    );
  const first = await batch(2);
  expect([first.exitCode, results(first.stdout)]).toEqual([
    4,
    ["w completed", "x completed", "y over budget", "z over budget"],
  ]);
  expect([(await batch(3)).exitCode, user.model.requests.length, user.archives().length]).toEqual([4, 3, 3]);
});

test("the total cost stops the batch too", async () => {
  await using user = await LocalUser.start();
  // A dollar for each request.
  user.model.prices = { "scripted/main": 1e6 / TOKENS_PER_REQUEST };
  const command = each(user, ["x", "y", "z"], "Do {}", "--jobs=1", "--json", "--max-total-cost=1.5");
  const { exitCode, stdout } = await user.patchlab(...command);
  expect([exitCode, results(stdout)]).toEqual([4, ["x completed", "y completed", "z over budget"]]);
});

test("a rate limit slows the batch and fails no task", async () => {
  let refusals = 3;
  await using user = await LocalUser.start((request) =>
    refusals-- > 0 ? { error: "Too many requests", status: 429, retryAfterMs: 1 } : obey(request),
  );
  const { exitCode, stdout, stderr } = await user.patchlab(
    ...each(user, ["x", "y", "z"], "Do {}", "--json", "--verify", "true"),
  );
  expect([exitCode, JSON.parse(stdout).map(({ attempts }) => attempts.length)]).toEqual([0, [1, 1, 1]]);
  expect(stderr).toContain("The provider limits the rate");
});

test("a key that is refused stops the batch early", async () => {
  await using user = await LocalUser.start(() => ({ error: "Invalid key", status: 401 }));
  const { exitCode, stdout, stderr } = await user.patchlab(...each(user, [..."vwxyz"], "Do {}", "--jobs=1"));
  expect([exitCode, user.model.requests.length]).toEqual([3, 2]);
  expect(stdout).toContain("5 tasks: 2 failed, 3 not started");
  expect(stderr).toContain("x, y, z: Not started: the provider refuses the key");
});

test("a detached batch can be waited for and stopped, one task or all", async () => {
  await using user = await LocalUser.start(silence);
  const command = each(user, ["x", "y", "z"], "Do {}", "--jobs=1", "-d", "--report", "../report.json");
  expect(await user.succeed(...command)).toBe("x\ny\nz");
  await eventually(() => user.model.requests.length === 1);
  await user.succeed("stop", "x");
  await eventually(() => user.model.requests.length === 2);
  const waiting = user.patchlab("wait", "--batch");
  await user.succeed("stop", "--batch");
  expect(await waiting).toMatchObject({ exitCode: 130, stdout: "3 tasks: 2 interrupted, 1 not started\n" });
  expect([results(user.read("../report.json")).length, user.processes("agent")]).toEqual([3, []]);
});

test("a terminal has one live board", async () => {
  const { promise: reply, resolve: answer } = Promise.withResolvers<{ text: string }>();
  await using user = await LocalUser.start((request) => (request.prompt === "Do x" ? obey(request) : reply));
  await using terminal = await Terminal.open(user);
  await terminal.enter(`patchlab ${each(user, ["x", "y"], "'Do {}'").join(" ")}`);
  await terminal.waitFor(/x \| completed\ny .*\n1 of 2 done, 1 working/);
  answer({ text: "Done" });
  expect(await terminal.waitFor("2 tasks: 2 completed")).not.toContain("working");
});

test("a batch goes on only in its own sandboxes, and only with the flags that made them", async () => {
  await using user = await LocalUser.start(() => ({ error: "No model", lacksModel: true }));
  await user.patchlab(...each(user, ["mine"], "Do {}"));
  await user.idle("--name", "mine");
  expect((await user.patchlab(...each(user, ["mine"], "Do {}"))).stderr).toContain("named mine already");

  const command = each(user, ["1"], "echo {}", "--tool=shell", "--verify=false");
  expect((await user.patchlab(...command)).exitCode).toBe(3);
  expect(await user.patchlab(...command, "--protect=README.md")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("patchlab destroy task-1"),
  });
});
