import { expect, test } from "bun:test";
import { LocalUser } from "../helpers/local-user.ts";

test("set-up sees only the baseline, ends before keys and copies enter, and may fail", async () => {
  await using user = await LocalUser.start();
  user.env.SCRIPTED_API_KEY = "sk-not-for-setup-1";
  const setup =
    "{ cat README.md; ls -A . ~; env; } >$TMPDIR/seen; echo 1 >made; echo 1 >>README.md; sleep 999 & echo Broken; exit 3";
  await user.commit({ ".gitignore": ".env\n", ".patchlab/configuration.yaml": `setup: ${JSON.stringify(setup)}` });
  user.write({ ".env": "COPIED=1\n" });
  const created = await user.create("--no-interactive", "--copy", ".env");
  expect(created).toMatchObject({
    exitCode: 0,
    stderr: expect.stringMatching(/Set-up exited with 3.*\nBroken\n.*put back: README.md/s),
  });
  expect(user.processes("setup")).toEqual([]);
  expect(await user.inside("cat .env made; git status --short")).toBe("COPIED=1\n1");

  await user.inside("echo AGENT >README.md; git add --force .env");
  const { stdout, stderr } = await user.patchlab("diff", "--stat");
  expect([stdout, stderr]).toEqual([
    expect.stringMatching(/^ README.md .*\n 1 file/),
    expect.stringContaining(": .env"),
  ]);
  await user.removeContainers();
  expect(await user.inside("cat README.md .env made")).toBe("AGENT\nCOPIED=1\n1");
  const seen = await user.inside("cat $TMPDIR/seen");
  expect(seen).toContain("# Sample");
  expect(seen).not.toMatch(/AGENT|sk-not-for-setup|^\.env$|^\.config$/m);
});

test("--no-install skips set-up", async () => {
  await using user = await LocalUser.start(undefined, { ".patchlab/configuration.yaml": "setup: echo ran >~/mark" });
  const script = ["--tool=shell", "-p", "cat ~/mark 2>/dev/null || echo skipped"];
  expect(await user.create(...script)).toMatchObject({
    exitCode: 0,
    stdout: "ran\n",
    stderr: expect.stringContaining("Setting up"),
  });
  expect(await user.create(...script, "--no-install")).toMatchObject({
    exitCode: 0,
    stdout: "skipped\n",
    stderr: expect.not.stringContaining("Setting up"),
  });
});

test("a failed set-up is told to the user, to the agent and in the report, in a later session too", async () => {
  const prompts: string[] = [];
  await using user = await LocalUser.start(({ prompt }) => {
    prompts.push(prompt);
    return { text: "Done" };
  });
  const { stderr, report } = await user.createWithReport("-p", "Fix it", "--setup", "echo 'gcc: not found'; exit 4");
  expect(stderr).toMatch(/exited with 4.*tests may not run.*need a compiler.*warning: Set-up failed/s);
  expect(report).toMatchObject({ status: "completed", setupFailures: [{ exitCode: 4, output: "gcc: not found" }] });
  await user.succeed("resume", "-p", "Go on");
  expect(prompts).toEqual(
    ["Fix it", "Go on"].map((task) => expect.stringMatching(`^${task}\n\nSet-up failed[^]*gcc: not`)),
  );

  const fine = await user.createWithReport("-p", "Again", "--setup", "true");
  expect([fine.report.setupFailures, prompts.at(-1)]).toEqual([[], "Again"]);
});
