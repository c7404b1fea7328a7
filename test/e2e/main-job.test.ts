import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { BINARY } from "../../scripts/build.ts";
import { isAlive, obey, SandboxUser } from "../helpers/sandbox.ts";
import { eventually, Terminal } from "../helpers/terminal.ts";
import { MAJORS } from "../helpers/user.ts";

describe.each(MAJORS)("OpenCode %i", (major) => {
  test("create, prompt, resume in a rebuilt container, apply and destroy", async () => {
    await using user = await SandboxUser.start(major);
    user.env.OPENAI_API_KEY = "sk-from-the-environment-1";
    user.writeHome({
      ".local/share/opencode/auth.json": { scripted: { type: "api", key: "sk-first-login-1" } },
      ".config/opencode/agents/helper.md": "---\ndescription: Helps\nmode: primary\n---\nYou are the helper.\n",
    });
    user.write({ mine: "uncommitted\n", ".env": "SECRET=1" });

    const task =
      "run: cat mine >copy; git add copy; git commit -qm 'Copy it'; echo left >left; ls -A; echo $OPENAI_API_KEY | cut -c4-";
    const first = await user.create("-p", task, "--passthrough=--agent", "--passthrough", "helper");
    const { id, archive, container } = await user.inspect();
    expect(first).toMatchObject({
      exitCode: 0,
      stdout: "Output: .git\nREADME.md\ncopy\nleft\nmine\nfrom-the-environment-1\n",
    });
    expect(first.stderr).toContain("Withheld as secret: .env");
    expect(first.stderr).toMatch(
      new RegExp(`Branch patchlab/${id}.*2 files changed.*diff ${id}.*apply ${id}.*resume ${id}.*destroy ${id}`, "s"),
    );
    expect(user.model.requests[0]?.headers.get("authorization")).toBe("Bearer sk-first-login-1");

    expect(statSync(archive).mode & 0o777).toBe(0o700);
    const stored = readdirSync(archive, { withFileTypes: true, recursive: true }).filter((entry) => entry.isFile());
    const exposed = [
      await user.must(["docker", "inspect", container]),
      ...stored.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1")),
    ];
    expect(exposed.filter((text) => /sk-first-login-1|sk-from-the-environment-1/.test(text))).toHaveLength(0);

    const proxy = JSON.parse(user.read(join(archive, "host-proxy.json"))).pid;
    await user.must(["docker", "rm", "--force", container]);
    await eventually(() => !isAlive(proxy));
    user.writeHome({ ".local/share/opencode/auth.json": { scripted: { type: "api", key: "sk-second-login-2" } } });
    user.write({ later: "" });
    const second = await user.patchlab("resume", id.slice(0, 3), "-p", "run: echo more >>left; cat left");
    expect(second).toMatchObject({ exitCode: 0, stdout: "Output: left\nmore\n" });
    expect(second.stderr).toContain("has changes that the sandbox lacks: later");
    const resumed = user.model.requests.at(-1);
    expect(resumed?.messages.map(({ text }) => text)).toContain(task);
    expect(resumed?.messages[0]?.text).toContain("You are the helper.");
    expect(resumed?.headers.get("authorization")).toBe("Bearer sk-second-login-2");

    expect(await user.patchlab("destroy")).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("--force") });
    expect(await user.patchlab("apply")).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining("Added 3 commits"),
    });
    expect(await user.git("ls-files")).toBe("README.md\ncopy\nleft");
    expect(await user.git("log", "-1", "--format=%s", "--", "copy")).toBe("Copy it");

    const { pid } = JSON.parse(user.read(join(archive, "host-proxy.json")));
    expect((await user.patchlab("destroy")).exitCode).toBe(0);
    await eventually(() => !isAlive(pid));
    expect([await user.containers(), user.archives()]).toEqual([[], []]);
    expect(await user.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
  });

  test("a prompt from stdin arrives verbatim, and a silent run is asked once for its answer", async () => {
    await using user = await SandboxUser.start(major, ({ prompt }) => ({
      text: prompt.includes("without writing") ? "At last" : "",
    }));
    const prompt = `-say "42" 'and' $HOME \\n\n\tÜ 日本 --help`;
    expect(await user.run(user.createCommand("-p"), { input: prompt })).toMatchObject({
      exitCode: 0,
      stdout: "At last\n",
    });
    expect(user.model.requests.map((request) => request.prompt)).toEqual([prompt, expect.stringContaining(prompt)]);
  });

  test("files are attached, JSON passes through, and a provider's refusal is our exit code", async () => {
    await using user = await SandboxUser.start(major, () =>
      Response.json({ error: { message: "Bad key" } }, { status: 401 }),
    );
    user.writeHome({ "note s.txt": "ATTACHED TEXT", "docs/guide.md": "guide" });
    const files = ["--prompt-file", join(user.home, "note s.txt"), "--context", join(user.home, "docs")];
    const result = await user.create("-p", "Read it", "--passthrough=--format", "--passthrough", "json", ...files);
    expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("Bad key") });
    expect(
      result.stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).type),
    ).toContain("error");
    expect(JSON.stringify(user.model.requests[0]?.messages)).toContain("ATTACHED TEXT");
    expect(await user.inside("cat ~/context/docs/guide.md; git status --short")).toBe("guide");
  });

  test("an unavailable model is an error, and no other is tried", async () => {
    await using user = await SandboxUser.start(major);
    user.configure({ model: "scripted/mian" });
    const { exitCode, stderr } = await user.create("-p", "Hello");
    expect(stderr).toContain("The model scripted/mian is not available in the sandbox\n  The nearest is scripted/main");
    expect([exitCode, user.model.requests.length, user.archives()]).toEqual([1, 0, []]);
  });

  test("another model takes over with a handoff, also in a rebuilt container", async () => {
    await using user = await SandboxUser.start(major);
    await user.must(user.createCommand("-p", "run: echo 1 >first.txt"));
    await user.must(["docker", "rm", "--force", ...(await user.containers())]);
    expect((await user.patchlab("resume", "--model", "scripted/other", "-p", "Go on")).stdout).toBe(
      "Answer from other\n",
    );
    const [, handoff, ...more] =
      user.model.requests
        .at(-1)
        ?.messages.map(({ text }) => text)
        .join("\n")
        .split("[Local-code model handoff]") ?? [];
    expect(handoff).toMatch(/Previous model: scripted\/main.*\(scripted\/main\) run: echo 1 >first.txt.*first\.txt/s);
    expect(more).toEqual([]);
    expect(await user.git("ls-tree", "-r", "--name-only", (await user.inspect()).repositories[0].branch)).toBe(
      "README.md\nfirst.txt",
    );
  });

  test("the TUI takes a model, Ctrl-P, colour and a resize, resumes, and leaves a sane terminal after a crash", async () => {
    await using user = await SandboxUser.start(major, obey);
    await using terminal = await Terminal.open(user, { COLORTERM: "truecolor" });
    const ask = async (prompt: string, answer: string) => {
      await terminal.type(prompt);
      await terminal.waitFor(prompt);
      await terminal.press("Enter");
      await terminal.waitFor(answer);
    };
    await terminal.enter(user.createCommand("--passthrough=--model", "--passthrough", "scripted/other").join(" "));
    await terminal.waitFor(/ctrl\+p/);
    await terminal.waitFor(/· other/);
    await ask("run: echo made-$((6*7)) | tee tui.txt", "Output: made-42");
    expect(user.model.requests.at(-1)?.model).toBe("other");
    expect(await terminal.tmux("capture-pane", "-p", "-e")).toContain("38;2;");

    await terminal.press("C-p");
    await terminal.waitFor("Commands");
    await terminal.press("Escape");
    await terminal.tmux("resize-window", "-x", "170", "-y", "50");
    await eventually(async () => (await terminal.screen()).split("\n").some((line) => line.trimEnd().length > 150));
    await eventually(async () => !(await terminal.screen()).includes("Commands"));
    await terminal.press("C-c");
    await terminal.waitFor(/tui\.txt \| 1.*patchlab destroy/s);

    await terminal.enter(`clear; ${BINARY} resume --model scripted/main; echo "exit=$?"`);
    await terminal.waitFor("Output: made-42");
    await terminal.waitFor(/· main/);
    await ask("Who is this", "Answer from main");
    await user.inside("pkill -KILL opencode");
    await terminal.waitFor("exit=137");
    expect(await terminal.tmux("display", "-p", "#{alternate_on} #{mouse_any_flag} #{cursor_flag}")).toBe("0 0 1");
    await terminal.enter("stty -a | grep -o ' echo ' | tr a-z A-Z");
    await terminal.waitFor(" ECHO");
  });
});
