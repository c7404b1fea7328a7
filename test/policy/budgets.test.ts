import { expect, test } from "bun:test";
import { LocalUser } from "../helpers/local-user.ts";

test.each([
  ["--max-cost", "0.3"],
  ["--max-tokens", "300"],
])("%s %s stops a looping agent, keeps its work and tries no other", async (...cap) => {
  await using user = await LocalUser.start(() => ({ shell: "echo again >>loops" }));
  user.model.prices = { "scripted/main": 1000, "scripted/other": 1000 };
  const { report, ...result } = await user.createWithReport(
    "-p",
    "Loop",
    "--escalate",
    "scripted/main,scripted/other",
    ...cap,
  );
  expect(result).toMatchObject({ exitCode: 4, stderr: expect.stringContaining(cap.join(" ")) });
  expect(report).toMatchObject({
    status: "over budget",
    tokens: 330,
    cost: 0.33,
    attempts: [{ candidate: "scripted/main" }],
  });
  expect(await user.git("show", `${report.branch}:loops`)).toBe("again\nagain\nagain");
});

test("one budget serves all attempts", async () => {
  await using user = await LocalUser.start();
  const { exitCode, report } = await user.createWithReport(
    "-p",
    "Hello",
    "--verify",
    "false",
    "--attempts",
    "5",
    "--max-tokens",
    "220",
  );
  expect([exitCode, report.tokens, user.model.requests.length]).toEqual([4, 220, 2]);
});

test.each(["--max-cost", "--max-tokens"])(
  "%s is refused for a tool that does not report what it spends",
  async (cap) => {
    await using user = await LocalUser.start();
    const { exitCode, stdout, stderr } = await user.create("--tool=shell", "-p", "echo Ran", cap, "1000");
    expect(stderr).toContain("shell does not report what it spends");
    expect([exitCode, stdout, user.archives(), user.containers()]).toEqual([2, "", [], []]);
  },
);
