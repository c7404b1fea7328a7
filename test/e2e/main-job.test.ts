import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { BINARY } from "../../scripts/build.ts";
import { scriptedConfig } from "../../scripts/scripted-model.ts";
import { isAlive, obey, SandboxUser } from "../helpers/sandbox.ts";
import { eventually, Terminal } from "../helpers/terminal.ts";
import { MAJORS } from "../helpers/user.ts";

const TASK =
  "run: cat mine >copy; git add copy; git commit -qm 'Copy it'; echo left >left; ls -A; echo $OPENAI_API_KEY; echo $OPENAI_API_KEY | cut -c4-";
const AUTH = ".local/share/opencode/auth.json";

/** Does the whole job once, and notes what each step showed. A step that goes wrong leaves the others to be judged. */
async function doMainJob(user: SandboxUser) {
  user.env.OPENAI_API_KEY = "sk-from-the-environment-1";
  user.writeHome({
    [AUTH]: { scripted: { type: "api", key: "sk-first-login-1" } },
    ".config/opencode/agents/helper.md": "---\ndescription: Helps\nmode: primary\n---\nYou are the helper.\n",
  });
  user.write({ mine: "uncommitted\n", ".env": "SECRET=1" });
  const session = async (running: ReturnType<SandboxUser["run"]>) => ({
    ...(await running),
    request: user.model.requests.at(-1),
  });

  const created = await session(user.create("-p", TASK, "--passthrough=--agent", "--passthrough", "helper"));
  const { id, archive, container } = await user.inspect();
  const files = readdirSync(archive, { withFileTypes: true, recursive: true }).filter((entry) => entry.isFile());
  const stored = {
    mode: statSync(archive).mode & 0o777,
    texts: new Map(
      files.map(({ parentPath, name }) => [join(parentPath, name), readFileSync(join(parentPath, name), "latin1")]),
    ),
  };
  stored.texts.set("docker inspect", await user.must(["docker", "inspect", container]));
  const proxy = (): number => JSON.parse(user.read(join(archive, "host-proxy.json"))).pid;
  const proxies = [proxy()];

  await user.must(["docker", "rm", "--force", container]);
  const endsWithContainer = await eventually(() => !proxies.some(isAlive)).catch(() => false);
  user.writeHome({ [AUTH]: { scripted: { type: "api", key: "sk-second-login-2" } } });
  user.write({ later: "" });
  const resumed = await session(user.patchlab("resume", id.slice(0, 3), "-p", "run: echo more >>left; cat left"));

  await user.must(["docker", "rm", "--force", container]);
  const takenOver = await session(user.patchlab("resume", "--model", "scripted/other", "-p", "Go on"));
  const onBranch = await user.git("ls-tree", "-r", "--name-only", `patchlab/${id}`);

  proxies.push(proxy());
  const ending = {
    refused: await user.patchlab("destroy"),
    applied: await user.patchlab("apply"),
    destroyed: await user.patchlab("destroy"),
  };
  return { id, created, stored, proxies, endsWithContainer, resumed, takenOver, onBranch, ...ending };
}

describe.each(MAJORS)("the main job on OpenCode %i", (major) => {
  let user: SandboxUser;
  let job: Awaited<ReturnType<typeof doMainJob>>;
  beforeAll(async () => {
    user = await SandboxUser.start(major);
    job = await doMainJob(user);
  });
  afterAll(() => user[Symbol.asyncDispose]());

  test("create works on the uncommitted files, with the user's keys, and says what to do next", () => {
    const { id, created } = job;
    expect(created).toMatchObject({
      exitCode: 0,
      stdout: "Output: .git\nREADME.md\ncopy\nleft\nmine\n[credential]\nfrom-the-environment-1\n",
    });
    expect(created.stderr).toContain("Withheld as secret: .env");
    expect(created.stderr).toMatch(
      new RegExp(`Branch patchlab/${id}.*2 files changed.*diff ${id}.*apply ${id}.*resume ${id}.*destroy ${id}`, "s"),
    );
    expect(created.request?.headers.get("authorization")).toBe("Bearer sk-first-login-1");
  });

  test("what is stored is private and holds no key, though one was in the conversation", () => {
    expect(job.created.request?.toolResults.join()).toContain("sk-from-the-environment-1");
    const holding = (pattern: RegExp) =>
      [...job.stored.texts].filter(([, text]) => pattern.test(text)).map(([name]) => basename(name));
    expect(holding(/from-the-environment-1/)).toContain("tool-state.tar");
    expect(holding(/sk-first-login-1|sk-from-the-environment-1/)).toEqual([]);
    expect(job.stored.mode).toBe(0o700);
  });

  test("resume goes on in a rebuilt container, with the conversation, the agent and the current login", () => {
    const { request, ...result } = job.resumed;
    expect(result).toMatchObject({ exitCode: 0, stdout: "Output: left\nmore\n" });
    expect(result.stderr).toContain("has changes that the sandbox lacks: later");
    expect(request?.messages.map(({ text }) => text)).toContain(TASK);
    expect(request?.messages[0]?.text).toContain("You are the helper.");
    expect(request?.headers.get("authorization")).toBe("Bearer sk-second-login-2");
  });

  test("another model takes over with one handoff, which stays off the branch", () => {
    const { stdout, request } = job.takenOver;
    expect(stdout).toBe("Answer from other\n");
    const [, handoff, ...more] =
      request?.messages
        .map(({ text }) => text)
        .join("\n")
        .split("[Local-code model handoff]") ?? [];
    expect(handoff).toMatch(
      /Previous model: scripted\/main.*\(scripted\/main\) run: echo more >>left.*left: modified/s,
    );
    expect(more).toEqual([]);
    expect(job.onBranch).toBe("README.md\ncopy\nleft\nmine");
  });

  test("destroy waits until the work is applied, with the agent's own commits", async () => {
    expect(job.refused).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("--force") });
    expect(job.applied).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("Added 3 commits") });
    expect(await user.git("ls-files")).toBe("README.md\ncopy\nleft");
    expect(await user.git("log", "-1", "--format=%s", "--", "copy")).toBe("Copy it");
  });

  test("no proxy outlives its container, and destroy leaves nothing", async () => {
    expect([job.endsWithContainer, job.destroyed.exitCode]).toEqual([true, 0]);
    await eventually(() => !job.proxies.some(isAlive));
    expect([await user.containers(), user.archives()]).toEqual([[], []]);
    expect(await user.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
  });
});

describe.each(MAJORS)("OpenCode %i", (major) => {
  test("a prompt from stdin arrives verbatim, and a silent run is asked once for its answer, in the same conversation", async () => {
    await using user = await SandboxUser.start(major, ({ prompt }) => ({
      text: prompt.includes("without writing") ? "At last" : "",
    }));
    user.configure(scriptedConfig(user.model.url, ["main"], { main: 0 }));
    const prompt = `-say "42" 'and' $HOME \\n\n\tÜ 日本 --help`;
    expect(await user.run(user.createCommand("--report", "../report.json", "-p"), { input: prompt })).toMatchObject({
      exitCode: 0,
      stdout: "At last\n",
    });
    expect(user.model.requests.map((request) => request.prompt)).toEqual([prompt, expect.stringContaining(prompt)]);
    expect(user.model.requests[1]?.messages.map(({ text }) => text)).toContain(prompt);
    expect(JSON.parse(user.read("../report.json"))).toMatchObject({ tokens: 220, cost: 0 });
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

  test("the TUI takes a model, Ctrl-P, colour and a resize, resumes, and leaves a sane terminal after a crash", async () => {
    await using user = await SandboxUser.start(major, obey);
    await using terminal = await Terminal.open(user, { COLORTERM: "truecolor" });
    const ask = async (prompt: string, answer: string) => {
      await terminal.type(prompt);
      await terminal.waitFor(prompt);
      await terminal.press("Enter");
      await terminal.waitFor(answer);
    };
    user.writeHome({ ".config/opencode/AGENTS.md": "My own rule" });
    const flags = ["--setup=false", "--passthrough=--model", "--passthrough", "scripted/other"];
    await terminal.enter(user.createCommand(...flags).join(" "));
    await terminal.waitFor(/ctrl\+p/);
    await terminal.waitFor(/· other/);
    await ask("run: echo made-$((6*7)) | tee tui.txt", "Output: made-42");
    expect(user.model.requests.at(-1)?.model).toBe("other");
    expect(JSON.stringify(user.model.requests)).toMatch(/My own rule.{1,9}Set-up failed in this sandbox/);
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
