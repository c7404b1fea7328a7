import { expect, test } from "bun:test";
import { join } from "node:path";
import { silence, work } from "../helpers/local/model.ts";
import { LocalUser } from "../helpers/local-user.ts";
import { eventually } from "../helpers/terminal.ts";
import { tcpServer } from "../proxy/fixture.ts";

test("three candidates are ranked by check and then cost, beside one whose server is down", async () => {
  await using user = await LocalUser.start((request) =>
    work(request, `echo ${request.model === "scripted/wrong" ? "'<b>41'" : 42} >answer`),
  );
  const closed = await tcpServer();
  closed[Symbol.dispose]();
  const down = `port-${closed.port}/m`;
  user.model.prices = { [down]: null, "scripted/dear": 100, "scripted/wrong": 1, "scripted/cheap": 10 };
  const { exitCode, stdout } = await user.patchlab(
    ...["compare", "-p", "Find the answer", "--verify", "grep -qx 42 answer", "--attempts", "1"],
    ...[
      "--with",
      Object.keys(user.model.prices).join(),
      "--json",
      "--html",
      "../page.html",
      "--report",
      "../report.json",
    ],
  );
  const reports = JSON.parse(stdout);
  expect(reports.map(({ candidate, status, cost }) => [candidate, status, cost])).toEqual([
    ["scripted/cheap", "passed", 0.0022],
    ["scripted/dear", "passed", 0.022],
    ["scripted/wrong", "check failed", 0.00022],
    [down, "failed", null],
  ]);
  expect([exitCode, JSON.parse(user.read("../report.json"))]).toEqual([0, reports]);
  expect(new Set(reports.flatMap(({ repositories }) => repositories.map(({ baseline }) => baseline))).size).toBe(1);
  expect(user.read("../page.html")).toMatch(new RegExp(`patchlab apply ${reports[0]?.id}.*>42<.*>&lt;b&gt;41<`, "s"));
  expect(await user.git("status", "--short")).toBe("");
});

test("Ctrl-C ends a comparison of two repositories, keeps the work and drops what never started", async () => {
  await using user = await LocalUser.start(({ toolResults }) =>
    toolResults.length === 0 ? { shell: "echo half >other/answer" } : silence(),
  );
  await user.git("clone", "--quiet", ".", "../other");
  const { child, result } = user.start([
    ...[user.binary, "compare", ".", "--source", "../other", "-p", "Work", "--jobs", "1"],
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
