import { expect, test } from "bun:test";
import { join } from "node:path";
import { faultVariables } from "../helpers/local/fault.ts";
import { silence, work } from "../helpers/local/model.ts";
import { LocalUser } from "../helpers/local-user.ts";
import { eventually } from "../helpers/terminal.ts";

/** A prompt's first line is a shell command. What patchlab adds for the agent follows it. */
const firstLine = (request) =>
  request.prompt.startsWith("hang") ? silence() : work(request, request.prompt.split("\n")[0]);
const lastPrompt = (user: LocalUser) => user.model.requests.at(-1)?.prompt;
const filesOf = (diff: string) => [...diff.matchAll(/^diff --git a\/(\S+)/gm)].map(([, path]) => path);
const failure = (text: string, exitCode = 1) => ({ exitCode, stderr: expect.stringContaining(text) });

test("a conflict waits for the agent in a stopped sandbox, and nothing hands its marks on", async () => {
  await using user = await LocalUser.start(firstLine, { a: "a\n" });
  await user.create("--name", "job", "-p", "echo agent >a; git commit -qam Edit; echo new >new");
  await user.succeed("stop");
  await user.commit({ a: "user\n", ".env": "SECRET" });
  expect((await user.patchlab("apply")).exitCode).toBe(1);
  expect(await user.patchlab("update")).toMatchObject(failure("unresolved conflicts in a"));
  await user.git("reset", "--merge");

  const update = await user.patchlab("update", "job");
  expect(update).toMatchObject(failure('patchlab resume job -p "resolve it"'));
  expect(update.stderr).toContain("Withheld as secret: .env");
  expect((await user.inspect()).status).toBe("stopped");
  for (const command of [["apply"], ["apply", "--branch=work"], ["patch"], ["update"]])
    expect(await user.patchlab(...command)).toMatchObject(failure("Sandbox job has unresolved conflicts"));
  expect(await user.patchlab("diff")).toMatchObject(failure("unresolved conflicts", 0));

  await user.succeed("resume", "-p", "grep -q '<<<' a && echo both >a");
  expect(lastPrompt(user)).toMatch(/have changed.*: a\..*conflicts with the user's later changes in: a\./s);
  await user.succeed("apply");
  expect([user.read("a"), await user.git("log", "-1", "--format=%s")]).toEqual(["both\n", "Edit"]);
  await user.succeed("destroy");
});

test("update takes a reviewer's commits while the branch is checked out, and keeps those it cannot take", async () => {
  await using user = await LocalUser.start(firstLine);
  const id = await user.idle();
  await user.inside("echo agent >new");
  expect(await user.succeed("update")).toContain("is up to date");
  await user.git("switch", "--quiet", `patchlab/${id}`);
  await user.commit({ new: "fixed\n", "id.key": "SECRET" }, "Fix");
  const kept = `patchlab/${id}-${await user.git("rev-parse", "--short=7", "HEAD")}-yours`;

  expect(await user.patchlab("update")).toMatchObject(failure(`stay whole on the branch ${kept}`, 0));
  await user.git("switch", "--quiet", "main");
  expect(await user.inside("ls; cat new")).toBe("README.md\nnew\nfixed");
  await user.succeed("apply");
  await user.succeed("destroy");
  expect([user.read("new"), await user.git("show", `${kept}:id.key`)]).toEqual(["fixed\n", "SECRET"]);
});

test("diff --last and undo take an escalating run as one, and pass over what an update brought", async () => {
  await using user = await LocalUser.start(firstLine, { "src/a": "a\n" });
  await user.create("-p", "echo 1 | tee one >src/one");
  const [task, check] = [
    "[ ! -e weak ] || echo 2 >strong; echo 2 >weak; echo out >.gitignore; echo 2 >out",
    "test -e strong",
  ];
  await user.succeed(
    "resume",
    "-p",
    task,
    "--verify",
    check,
    "--attempts=1",
    "--escalate",
    "scripted/main,scripted/other",
  );
  await user.commit({ later: "later\n" });
  await user.succeed("update");

  expect(filesOf(await user.succeed("diff", "--last"))).toEqual([".gitignore", "strong", "weak"]);
  const fromSource = (...paths: string[]) =>
    user.run([user.binary, "diff", "--", ...paths], { cwd: join(user.project, "src") });
  expect(filesOf((await fromSource("one", ":/w*", "../strong")).stdout)).toEqual(["src/one", "strong", "weak"]);
  expect(await fromSource("../..")).toMatchObject(failure("outside the repositories", 2));

  await user.run([user.binary, "undo"], { env: faultVariables({ kind: "kill", step: "Takes a checkout" }) });
  expect(await user.inside("ls")).toBe("later\none\nout\nsrc");
  const undo = await user.succeed("undo");
  expect(undo).toContain("Undid sessions 2 to 3");
  expect(await user.git("show", `${/refs\S+/.exec(undo)}:strong`)).toBe("2");
  expect(filesOf(await user.succeed("diff"))).toEqual(["one", "src/one"]);
  expect(await user.succeed("undo")).toContain("Undid session 1");
  expect(await user.patchlab("undo")).toMatchObject(failure("no session that has not been undone"));

  const session = user.start([user.binary, "resume", "-p", "hang"]);
  await eventually(() => lastPrompt(user)?.startsWith("hang"));
  expect(lastPrompt(user)).toMatch(/undone sessions 2 to 3.*undone session 1/s);
  for (const command of ["update", "undo", "fork"])
    expect(await user.patchlab(command)).toMatchObject(failure("has a session running"));
  session.child.kill("SIGINT");
  await session.result;
  expect([user.archives().length, await user.succeed("diff")]).toEqual([1, ""]);
});

test("a fork of two repositories outlives its original, and is updated in both or in neither", async () => {
  await using user = await LocalUser.start(firstLine);
  await user.git("clone", "--quiet", ".", "../lib");
  user.write({ edit: "uncommitted\n" });
  const first = "echo 1 | tee project/one >lib/one";
  await user.create(".", "--source", "../lib", "--name", "original", "-p", first);
  expect(await user.patchlab("fork", "--name", "original")).toMatchObject(failure("named original already", 2));
  const id = await user.succeed("fork", "--name", "copy");
  await user.succeed("destroy", "original", "--force");
  await user.git("gc", "--quiet", "--prune=now");
  expect(user.archives()).toEqual([id]);

  await user.commit({ later: "later\n" });
  user.write({
    "../lib/later": "later\n",
    "../lib/.git/MERGE_HEAD": await user.git("-C", "../lib", "rev-parse", "HEAD"),
  });
  expect(await user.patchlab("update")).toMatchObject(failure("in the middle of a merge"));
  await user.git("-C", "../lib", "merge", "--quit");
  expect((await user.succeed("update")).match(/now starts from/g)).toHaveLength(2);

  await user.succeed("resume", "copy", "-p", "cat */one */later >lib/two");
  expect(user.model.requests.at(-1)?.history).toEqual([first]);
  expect(await user.succeed("diff", "--last", "--", "../lib")).toEndWith("+1\n+1\n+later\n+later");
});
