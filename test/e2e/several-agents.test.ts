import { describe, expect, test } from "bun:test";
import { obey, SandboxUser } from "../helpers/sandbox.ts";
import { eventually, Terminal } from "../helpers/terminal.ts";
import { MAJORS } from "../helpers/user.ts";

const reaches = (user: SandboxUser, name: string, state: string) => {
  let seen = "";
  return eventually(
    async () => {
      seen = await user.succeed("list");
      return new RegExp(`${name} +${state}`).test(seen);
    },
    () => `${name} to be ${state} in:\n${seen}`,
  );
};

describe.each(MAJORS)("OpenCode %i", (major) => {
  test("a TUI outlives its terminal, says when it waits, keeps a log, and comes back at a new size", async () => {
    const slow = Promise.withResolvers<void>();
    await using user = await SandboxUser.start(major, async (request) => {
      if (request.prompt.includes("slowly")) await slow.promise;
      const questions = [
        { question: "Tabs or spaces?", header: "Style", options: [{ label: "Tabs", description: "Wide" }] },
      ];
      const asks = request.prompt === "Ask me" && request.toolResults.length === 0;
      return asks ? { tool: "question", input: { questions } } : obey(request);
    });
    const ask = async (terminal: Terminal, prompt: string) => {
      await terminal.type(prompt);
      await terminal.waitFor(prompt);
      await terminal.press("Enter");
    };
    {
      await using first = await Terminal.open(user, { COLORTERM: "truecolor" });
      await first.enter(user.createCommand("--name", "parser").join(" "));
      await first.waitFor(/ctrl\+p/);
      await reaches(user, "parser", "waiting");
      await ask(first, "run: echo slowly-$((6*7)) | tee made.txt; exit 3");
      await reaches(user, "parser", "working");
    }
    // Longer than a screen must stand still to count as waiting.
    await Bun.sleep(3500);
    expect(await user.inspect("parser")).toMatchObject({ name: "parser", state: "working", status: "working" });

    await using second = await Terminal.open(user);
    await second.enter("patchlab list --watch");
    await second.waitFor(/parser +working/);
    slow.resolve();
    await second.waitFor(/parser +waiting +1 file \+1 -0 .*Scripted session/);
    expect(await second.tmux("display", "-p", "#{window_bell_flag}")).toBe("1");
    expect(await user.succeed("logs", "parser")).toMatch(
      /\| run: echo slowly.*\n> \w+ echo slowly.* \(exit code 3\)\n {4}slowly-42\nOutput: slowly-42/s,
    );

    await second.press("C-c");
    await second.tmux("resize-window", "-x", "170", "-y", "50");
    await second.enter('patchlab attach parser; echo "left=$?"');
    await second.waitFor("Output: slowly-42");
    await eventually(async () => (await second.screen()).split("\n").some((line) => line.trimEnd().length > 150));
    expect(await second.tmux("display", "-p", "#{alternate_on} #{mouse_any_flag} #{mouse_sgr_flag}")).toBe("1 1 1");
    await ask(second, "Ask me");
    await second.waitFor("Tabs or spaces?");
    await second.press("C-\\");
    await second.waitFor(/patchlab attach parser.*left=0/s);
    expect(await second.tmux("display", "-p", "#{alternate_on} #{mouse_any_flag} #{cursor_flag}")).toBe("0 0 1");
    await reaches(user, "parser", "waiting");

    await user.succeed("stop", "parser");
    expect(await user.succeed("wait", "parser")).toBe("parser  completed");
    expect(await user.succeed("diff", "parser")).toContain("+slowly-42");
    expect(await user.inspect("parser")).toMatchObject({ status: "stopped", tokens: expect.any(Number), forwards: [] });
  });
});

test("a detached run checks its work, stops its container, and goes on afresh", async () => {
  await using user = await SandboxUser.start(2);
  const created = await user.create("-d", "--name", "docs", "-p", "run: echo one >a.txt", "--verify", "cat a.txt");
  expect(created).toMatchObject({ exitCode: 0, stdout: `${user.archives()[0]}\n` });
  const followed = await user.patchlab("attach", "docs");
  expect(followed).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("The check passed: cat a.txt\n    one"),
  });
  expect(await user.inspect("docs")).toMatchObject({ state: "passed", status: "stopped", tokens: 220 });

  await user.succeed("resume", "docs", "--fresh", "-d", "-p", "Go on", "--verify", "false", "--attempts", "1");
  expect(await user.patchlab("wait", "docs")).toMatchObject({ exitCode: 3, stdout: "docs  check failed\n" });
  const asked = user.model.requests.find(({ prompt }) => prompt.startsWith("Go on"));
  expect(asked?.messages.filter(({ role }) => role === "assistant")).toEqual([]);
  expect(asked?.prompt).toMatch(/^Go on.*first task was:\n<task>\nrun: echo one >a.txt\n.*a\.txt/s);
});
