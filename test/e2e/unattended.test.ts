import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { BINARY } from "../../scripts/build.ts";
import { BASE_IMAGE } from "../../scripts/environment/images.ts";
import { type ModelRequest, scriptedConfig } from "../../scripts/scripted-model.ts";
import type { Report } from "../../src/runs/report/report.ts";
import { SandboxUser } from "../helpers/sandbox.ts";
import { eventually } from "../helpers/terminal.ts";
import { MAJORS, User } from "../helpers/user.ts";

const FILES = { "test.sh": 'echo "answer is $(cat answer)"; grep -qx 42 answer\n', "tests/old.sh": "true\n" };
const MESSY_CHECK =
  "echo junk >junk; mkdir -p out; echo junk >out/junk; echo '# more' >>test.sh; git add junk; git commit -qm Junk; sh test.sh";

const work = ({ toolResults, model }: ModelRequest, shell: string) =>
  toolResults.length === 0 ? { shell } : { text: `Done by ${model}` };
const reportOf = (user: User) => JSON.parse(user.read("../report.json"));
const price = (user: SandboxUser, prices: Record<string, number>) =>
  user.configure(scriptedConfig(user.model.url, ["main", "other"], prices));
const REPORT = ["--report", "../report.json"];

describe.each(MAJORS)("OpenCode %i", (major) => {
  test("a weak model fails twice, and a strong one gets the handoff and passes", async () => {
    await using user = await SandboxUser.start(
      major,
      (request) =>
        work(
          request,
          request.model === "main"
            ? "echo 41 >answer; rm -f tests/old.sh"
            : "echo 42 >answer; echo $OPENAI_API_KEY >~/key",
        ),
      FILES,
    );
    price(user, { main: 0, other: 1000 });
    const github = { GITHUB_OUTPUT: join(user.root, "output"), GITHUB_STEP_SUMMARY: join(user.root, "summary") };
    Object.assign(user.env, github, { GITHUB_ACTIONS: "true", OPENAI_API_KEY: "sk-stays-out-of-reports" });
    const flags = ["--escalate", "scripted/main,scripted/other", ...REPORT];
    const result = await user.create("-p", "Find the answer", "--verify", `cat ~/key; ${MESSY_CHECK}`, ...flags);
    expect(result).toMatchObject({ exitCode: 0, stdout: "Done by other\n" });
    expect(result.stderr).toContain("The work alters test or CI files: tests/old.sh (deleted)");

    const [, retry, takeover] = user.model.requests.filter(({ toolResults }) => toolResults.length === 0);
    expect(retry?.prompt).toContain("answer is 41");
    expect(retry?.messages.map(({ text }) => text)).toContain("Find the answer");
    expect(takeover?.model).toBe("other");
    expect(takeover?.prompt).toMatch(/^Find the answer.*Previous model: scripted\/main.*answer: \+1 -0.*answer is 41/s);
    expect(takeover?.messages.filter(({ role }) => role === "assistant")).toEqual([]);

    const report = reportOf(user);
    expect(report).toMatchObject({
      formatVersion: 1,
      status: "passed",
      branch: `patchlab/${report.id}`,
      answer: "Done by other",
      changedFiles: [
        { path: "answer", change: "added", insertions: 1, altersChecks: false },
        { path: "tests/old.sh", change: "deleted", altersChecks: true },
      ],
      attempts: [
        { candidate: "scripted/main", tokens: 220, cost: 0, check: { passed: false, exitCode: 1 } },
        { candidate: "scripted/main", check: { passed: false } },
        {
          candidate: "scripted/other",
          tokens: 220,
          cost: 0.22,
          check: { passed: true, output: "[credential]\nanswer is 42" },
        },
      ],
    });
    expect(await user.git("log", "--format=%s", report.branch)).toBe("Find the answer\nFind the answer\nStart");
    expect(user.read(github.GITHUB_OUTPUT)).toBe(
      `id=${report.id}\nstatus=passed\nbranch=${report.branch}\nreport=${join(user.root, "report.json")}\n`,
    );
    expect(user.read(github.GITHUB_STEP_SUMMARY)).toContain("| 3 | scripted/other | passed |");
  });

  test("the cap stops a looping sub-agent, and its work is kept", async () => {
    await using user = await SandboxUser.start(major, ({ prompt, toolNames }) => {
      if (prompt.includes("Loop")) return { shell: "echo again >>loops" };
      const input = { agent: "general", subagent_type: "general", description: "Repeat", prompt: "Loop" };
      return { tool: toolNames.includes("task") ? "task" : "subagent", input };
    });
    price(user, { main: 1000 });
    const cap = major === 1 ? ["--max-cost", "0.3"] : ["--max-tokens", "300"];
    const result = await user.create("-p", "Delegate", ...cap, ...REPORT);
    expect(result).toMatchObject({ exitCode: 4, stderr: expect.stringContaining(cap.join(" ")) });
    // A step is counted when its tools end, so the parent's is still outstanding while the sub-agent makes three.
    expect(user.model.requests).toHaveLength(4);
    const report = reportOf(user);
    expect(report).toMatchObject({ status: "over budget", tokens: 440, cost: 0.44 });
    expect(await user.git("show", `${report.branch}:loops`)).toBe("again\nagain\nagain");
  });

  test("a cost cap is refused before any request when a candidate has no price", async () => {
    await using user = await SandboxUser.start(major);
    price(user, { main: 1 });
    const flags = ["--escalate", "scripted/main,scripted/other", "--max-cost", "1", ...REPORT];
    const { exitCode, stderr } = await user.create("-p", "Hello", ...flags);
    expect(stderr).toMatch(/scripted\/other has no known price.*--max-tokens/s);
    expect([exitCode, user.model.requests, user.archives()]).toEqual([2, [], []]);
    expect(reportOf(user)).toMatchObject({ id: null, status: "failed", cost: null });
  });

  test("a rate-limited provider is given up, and so is a hung one", async () => {
    const limited = { status: 429, headers: { "retry-after": "3600" } };
    await using user = await SandboxUser.start(major, ({ model }) =>
      model === "main" ? Response.json({ error: { message: "Slow down" } }, limited) : new Promise(() => {}),
    );
    const flags = ["--escalate", "scripted/main,scripted/other", "--idle-timeout", "3s", ...REPORT];
    expect((await user.create("-p", "Hello", ...flags)).exitCode).toBe(124);
    expect(reportOf(user)).toMatchObject({
      status: "timed out",
      attempts: [{ error: expect.stringContaining("Slow down") }, { error: "The agent was silent for 3s" }],
    });
  });

  test("three candidates are ranked by check and then cost, beside one whose server is down", async () => {
    await using user = await SandboxUser.start(
      major,
      (request) => work(request, `echo ${request.model === "wrong" ? "'<b>41'" : 42} >answer`),
      FILES,
    );
    const config = scriptedConfig(user.model.url, ["dear", "wrong", "cheap"], { dear: 100, wrong: 1, cheap: 10 });
    const down = { npm: "@ai-sdk/openai-compatible", options: { baseURL: "http://127.0.0.1:1/v1" }, models: { m: {} } };
    user.configure({ ...config, provider: { ...(config.provider as object), down } });
    const { exitCode, stdout } = await user.patchlab(
      ...["compare", "--image", BASE_IMAGE, "-p", "Find the answer", "--verify", "sh test.sh", "--attempts", "1"],
      ...[
        "--with",
        "down/m,scripted/dear,scripted/wrong,scripted/cheap",
        "--json",
        "--html",
        "../page.html",
        ...REPORT,
      ],
    );
    const reports: Report[] = JSON.parse(stdout);
    expect(reports.map(({ candidate, status, cost }) => [candidate, status, cost])).toEqual([
      ["scripted/cheap", "passed", 0.0022],
      ["scripted/dear", "passed", 0.022],
      ["scripted/wrong", "check failed", 0.00022],
      ["down/m", "failed", null],
    ]);
    expect([exitCode, reportOf(user)]).toEqual([0, reports]);
    expect(new Set(reports.flatMap(({ repositories }) => repositories.map(({ baseline }) => baseline))).size).toBe(1);
    expect(user.read("../page.html")).toMatch(
      new RegExp(`patchlab apply ${reports[0]?.id}.*\\+42.*\\+&lt;b&gt;41`, "s"),
    );
    expect(await user.git("status", "--short")).toBe("");
  });
});

test("Ctrl-C ends a comparison of two repositories, keeps the work and drops what never started", async () => {
  await using user = await SandboxUser.start(2, ({ toolResults }) =>
    toolResults.length === 0 ? { shell: "echo half >other/answer" } : new Promise(() => {}),
  );
  await user.git("clone", "--quiet", ".", "../other");
  const { child, result } = user.start([
    ...[BINARY, "compare", ".", "--source", "../other", "--image", BASE_IMAGE, "-p", "Work", "--jobs", "1"],
    ...["--with", "scripted/main,scripted/other", "--json", "--html", "../page.html"],
  ]);
  await eventually(() => user.model.requests.length === 2);
  child.kill("SIGINT");
  const { exitCode, stdout } = await result;
  expect([exitCode, JSON.parse(stdout)]).toMatchObject([
    130,
    [
      { status: "interrupted", changedFiles: [{ repository: join(user.root, "other"), path: "answer" }] },
      { status: "interrupted", candidate: "scripted/other", id: null },
    ],
  ]);
  expect(user.archives()).toHaveLength(1);
  expect(user.read("../page.html")).toContain("<code>other/answer</code>");
});

test.each([
  [["create", "-p", "Hello", "--max-cost", "free"], 2, "--max-cost takes US dollars"],
  [["create", "-p", "Hello", "--attempts", "3"], 2, "--attempts needs --verify"],
  [["create", "-p", "Hello", "--verify", " "], 2, "would always pass"],
  [["create", "-p", "Hello", "--escalate", "a/b,,c/d"], 2, "takes profile names"],
  [["create", "-p", "Hello", "--escalate", "a/b,c/d", "--passthrough=--model=e/f"], 2, "cannot be combined"],
  [["resume", "abc", "-p", "Hello"], 1, "abc"],
  [["compare", "-p", "Hello", "--with", "a/b,c/d"], 1, "repository"],
  [["compare", "--with", "a/b,c/d"], 2, "needs a task"],
])("%j fails, and still writes a report", async (args, exitCode, reason) => {
  using user = new User();
  expect(await user.patchlab(...args, ...REPORT)).toMatchObject({ exitCode, stderr: expect.stringContaining(reason) });
  expect([reportOf(user)].flat()).toMatchObject([
    { formatVersion: 1, id: null, status: "failed", exitCode, error: expect.stringContaining(reason) },
  ]);
});
