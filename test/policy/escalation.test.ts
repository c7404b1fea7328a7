import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { join } from "node:path";
import { silence, work } from "../helpers/local/model.ts";
import { LocalUser } from "../helpers/local-user.ts";

const FILES = { "test.sh": 'echo "answer is $(cat answer)"; grep -qx 42 answer\n', "tests/old.sh": "true\n" };
const MESSY_CHECK =
  "echo junk >junk; mkdir -p out; echo junk >out/junk; echo '# more' >>test.sh; git add junk; git commit -qm Junk; sh test.sh";
const BOTH = ["--escalate", "scripted/main,scripted/other"];

describe("a weak model fails twice, and a strong one passes", () => {
  let user: LocalUser;
  let result: Awaited<ReturnType<LocalUser["create"]>>;
  const report = () => JSON.parse(user.read("../report.json"));
  const firstRequests = () => user.model.requests.filter(({ toolResults }) => toolResults.length === 0);

  beforeAll(async () => {
    const [weak, strong] = ["echo 41 >answer; rm -f tests/old.sh", "echo 42 >answer; echo $SCRIPTED_API_KEY >~/key"];
    user = await LocalUser.start((request) => work(request, request.model === "scripted/main" ? weak : strong), FILES);
    user.model.prices = { "scripted/main": 0, "scripted/other": 1000 };
    Object.assign(user.env, {
      GITHUB_ACTIONS: "true",
      GITHUB_OUTPUT: join(user.root, "output"),
      GITHUB_STEP_SUMMARY: join(user.root, "summary"),
      SCRIPTED_API_KEY: "sk-stays-out-of-reports",
    });
    result = await user.create(
      "-p",
      "Find the answer",
      "--verify",
      `cat ~/key; ${MESSY_CHECK}`,
      ...BOTH,
      "--report",
      "../report.json",
    );
  });
  afterAll(() => user[Symbol.asyncDispose]());

  test("the answer is the strong one's, with a warning about altered tests", () => {
    expect(result).toMatchObject({ exitCode: 0, stdout: "Done by scripted/other\n" });
    expect(result.stderr).toContain("The work alters test or CI files: tests/old.sh (deleted)");
  });

  test("the retry goes on in the conversation, with the check's output", () => {
    expect(firstRequests()[1]).toMatchObject({
      prompt: expect.stringContaining("answer is 41"),
      history: ["Find the answer"],
    });
  });

  test("the strong one gets a handoff in a new conversation", () => {
    expect(firstRequests()[2]).toMatchObject({
      model: "scripted/other",
      prompt: expect.stringMatching(/^Find the answer.*Previous model: scripted\/main.*answer: \+1 -0.*answer is 41/s),
      history: [],
    });
  });

  test("the report has each attempt, and no credential", () => {
    expect(report()).toMatchObject({
      formatVersion: 1,
      status: "passed",
      branch: `patchlab/${report().id}`,
      answer: "Done by scripted/other",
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
  });

  test("the branch has a commit for each candidate, and none of the check's", async () => {
    expect(await user.git("log", "--format=%s", report().branch)).toBe("Find the answer\nFind the answer\nStart");
  });

  test("GitHub Actions gets outputs and a summary", () => {
    const { id, branch } = report();
    expect(user.read("../output")).toBe(
      `id=${id}\nstatus=passed\nbranch=${branch}\nreport=${join(user.root, "report.json")}\n`,
    );
    expect(user.read("../summary")).toContain("| 3 | scripted/other | passed |");
  });
});

test("a check that never passes is exit code 3, after the attempts that were allowed", async () => {
  await using user = await LocalUser.start();
  const { exitCode, report } = await user.createWithReport("-p", "Hello", "--verify", "false", "--attempts", "3");
  expect([exitCode, report.status, report.attempts.length, user.model.requests.length]).toEqual([
    3,
    "check failed",
    3,
    3,
  ]);
});

test("an unavailable model and a failing one are passed over", async () => {
  await using user = await LocalUser.start(({ model }) =>
    model === "scripted/main" ? { error: "Bad key" } : { text: "Done" },
  );
  const { exitCode, report } = await user.createWithReport(
    "-p",
    "Hello",
    "--escalate",
    "no/such,scripted/main,scripted/other",
  );
  expect([exitCode, report.attempts]).toMatchObject([
    0,
    [
      { error: expect.stringContaining("no/such is not available") },
      { error: "Bad key" },
      { candidate: "scripted/other" },
    ],
  ]);
});

test("a rate-limited provider is given up, and so is a silent one", async () => {
  await using user = await LocalUser.start(({ model }) =>
    model === "scripted/main" ? { retry: "Slow down", delayMs: 3_600_000 } : silence(),
  );
  expect(await user.createWithReport("-p", "Hello", ...BOTH, "--idle-timeout", "2s")).toMatchObject({
    exitCode: 124,
    report: {
      status: "timed out",
      attempts: [{ error: expect.stringContaining("Slow down") }, { error: "The agent was silent for 2s" }],
    },
  });
});

test("a model that fails on another's conversation points to --fresh, which gives it a new one", async () => {
  await using user = await LocalUser.start(({ model, history }) =>
    model === "scripted/other" && history.length > 0 ? { error: "Invalid reasoning item" } : { text: "Done" },
  );
  await user.create("-p", "Begin");
  const resume = (...flags) => user.patchlab("resume", "-p", "Go on", "--model", "scripted/other", ...flags);
  expect((await resume()).stderr).toContain("the conversation that scripted/main began, add --fresh");
  expect(await resume("--fresh")).toMatchObject({ exitCode: 0, stdout: "Done\n" });
});
