import { expect, test } from "bun:test";
import { existsSync, lstatSync, mkdirSync, readdirSync, symlinkSync, watch } from "node:fs";
import { join } from "node:path";
import { User, writeFiles } from "../helpers/user.ts";

const read = (user, name) => user.read(join(user.openCodeConfig, name));
const names = async (user) =>
  JSON.parse(await user.must(["patchlab", "profile", "list", "--json"])).map(({ name }) => name);

function snapshot(user) {
  const files = new Bun.Glob("**").scanSync({ cwd: user.openCodeConfig, dot: true, followSymlinks: true });
  return Object.fromEntries([...files].map((name) => [name, read(user, name)]));
}

test("a first sync writes the workflow, and a second changes nothing", async () => {
  using user = new User();
  expect(await user.patchlab("sync", "--check")).toMatchObject({ exitCode: 1 });
  expect((await user.patchlab("sync", "--dry-run")).stdout).toContain('+    "gentle-orchestrator": {');
  expect(readdirSync(user.home)).toEqual([]);

  await user.must(["patchlab", "sync", "--agent", "opencode", "--profile", "cheap:a/b#low"]);
  const synced = snapshot(user);
  expect(Object.keys(synced).filter((name) => name.startsWith("prompts/sdd/"))).toHaveLength(10);
  expect(Object.keys(synced).filter((name) => name.startsWith("commands/sdd-"))).toHaveLength(9);
  expect(synced["commands/sdd-new.md"]).not.toContain("\nagent:");
  expect((await user.patchlab("sync")).stderr).toContain("is up to date");
  expect(await user.patchlab("sync", "--check")).toMatchObject({ exitCode: 0 });
  expect(snapshot(user)).toEqual(synced);
});

test("--profile-phase says when it makes a profile, and which one may have been meant", async () => {
  using user = new User();
  const sync = async (...flags) => (await user.patchlab("sync", ...flags)).stderr;
  expect(await sync("--profile=cheap:a/b", "--profile-phase=cheap:apply:c/d")).not.toContain("new profile");
  const stderr = await sync("--profile-phase=chaep:apply:c/d", "--profile-phase=cheap:spec:c/d");
  expect(stderr.match(/\w+ is a new profile.*meant \w+/g)).toEqual([expect.stringMatching(/^chaep.*cheap$/)]);
});

test("list, show and delete serve scripts", async () => {
  using user = new User();
  await user.must(["patchlab", "sync", "--profile=cheap:a/b", "--profile-phase=cheap:sdd-apply:c/d#high"]);
  expect(await user.must(["patchlab", "profile", "list"])).toMatch(/^cheap +a\/b +2 models$/m);
  expect(JSON.parse(await user.must(["patchlab", "profile", "show", "cheap", "--json"]))).toMatchObject({
    name: "cheap",
    orchestrator: { agent: "sdd-orchestrator-cheap", model: "a/b", variant: null },
    phases: { "sdd-apply": { agent: "sdd-apply-cheap", model: "c/d", variant: "high" } },
  });
  expect(await user.must(["patchlab", "profile", "delete", "cheap", "--dry-run"])).toContain('-    "sdd-apply-cheap"');
  await user.must(["patchlab", "profile", "delete", "cheap"]);
  expect(await names(user)).toEqual(["default"]);
  await user.must(["patchlab", "sync", "--undo"]);
  expect(await names(user)).toEqual(["default", "cheap"]);
  expect(await user.patchlab("profile")).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("a terminal") });
});

test("edits the linked file that has precedence, and undoes byte for byte", async () => {
  using user = new User();
  const original = '\uFEFF// Moja konfiguracja: żółć\r\n{\r\n\t"share": "disabled", // private\r\n}\r\n';
  user.write({ "dotfiles.jsonc": original });
  writeFiles(user.openCodeConfig, { "opencode.json": "{}" });
  symlinkSync(join(user.project, "dotfiles.jsonc"), join(user.openCodeConfig, "opencode.jsonc"));
  await user.must(["patchlab", "sync"]);
  expect(user.read("dotfiles.jsonc")).toStartWith(`${original.slice(0, -3)}\t"agent": {\r\n\t\t"gentle-orchestrator"`);
  expect(read(user, "opencode.json")).toBe("{}");

  await user.must(["patchlab", "sync", "--undo"]);
  expect(user.read("dotfiles.jsonc")).toBe(original);
  expect(lstatSync(join(user.openCodeConfig, "opencode.jsonc")).isSymbolicLink()).toBe(true);
  expect(readdirSync(user.openCodeConfig).sort()).toEqual(["opencode.json", "opencode.jsonc"]);
  expect((await user.patchlab("sync", "--undo")).stderr).toContain("no sync to undo");
});

test("undo spares later edits unless forced, and then backs them up", async () => {
  using user = new User();
  writeFiles(user.openCodeConfig, { "opencode.json": "{}" });
  await user.must(["patchlab", "sync"]);
  const edited = `// later\n${read(user, "opencode.json")}`;
  writeFiles(user.openCodeConfig, { "opencode.json": edited });
  expect(await user.patchlab("sync", "--undo")).toMatchObject({ exitCode: 1 });
  expect(read(user, "opencode.json")).toBe(edited);
  const { stderr } = await user.patchlab("sync", "--undo", "--force");
  expect(user.read(/ as (\S+)/.exec(stderr)[1])).toBe(edited);
  expect(snapshot(user)).toEqual({ "opencode.json": "{}" });
});

test("a broken config gets line and column, and nothing is written", async () => {
  using user = new User();
  const broken = { "opencode.json": '{\n  "a": 1\n  "b": 2\n}' };
  writeFiles(user.openCodeConfig, broken);
  const stderr = expect.stringContaining("opencode.json:3:3: comma expected");
  expect(await user.patchlab("sync")).toMatchObject({ exitCode: 1, stderr });
  expect(snapshot(user)).toEqual(broken);
});

test("files that somebody else wrote are kept and named, and follow the migration", async () => {
  using user = new User();
  writeFiles(user.openCodeConfig, {
    "opencode.json": { agent: { "sdd-orchestrator": {} } },
    "prompts/sdd/sdd-apply.md": "Mine\n",
    "commands/sdd-new.md": "---\r\nagent: 'sdd-orchestrator'\r\n---\r\nagent: sdd-orchestrator\r\n",
  });
  const { stderr } = await user.patchlab("sync");
  expect(stderr).toContain("Kept 1 file that you or another tool wrote: prompts/sdd/sdd-apply.md\n");
  expect(stderr).toContain("Only the agent's name changes in commands/sdd-new.md;");
  expect(read(user, "prompts/sdd/sdd-apply.md")).toBe("Mine\n");
  expect(read(user, "commands/sdd-new.md")).toBe(
    "---\r\nagent: 'gentle-orchestrator'\r\n---\r\nagent: sdd-orchestrator\r\n",
  );
  expect(await user.patchlab("sync", "--check")).toMatchObject({ exitCode: 0 });
  await user.must(["patchlab", "sync", "--force"]);
  expect(read(user, "prompts/sdd/sdd-apply.md")).toStartWith("# Apply");
});

test("another manager's profile files switch the strategy, unless the flag says otherwise", async () => {
  using user = new User();
  const agent = { "gentle-orchestrator": { prompt: "Policy" } };
  writeFiles(user.openCodeConfig, { "opencode.json": { agent }, "profiles/fast.JSON": "unread" });
  const prompt = () => JSON.parse(read(user, "opencode.json")).agent["gentle-orchestrator"].prompt;
  expect((await user.patchlab("sync")).stderr).toContain("Using external-single-active");
  expect(prompt()).toBe("Policy");
  await user.must(["patchlab", "sync", "--sdd-profile-strategy", "generated-multi"]);
  expect(prompt()).toContain("sdd-apply");
});

test("prompts are referenced relatively when the config is not in its usual place", async () => {
  using user = new User();
  await user.must(["patchlab", "sync"], { env: { XDG_CONFIG_HOME: user.project } });
  expect(user.read("opencode/opencode.json")).toContain('"{file:./prompts/sdd/sdd-apply.md}"');
});

test("a diff shows no API key", async () => {
  using user = new User();
  writeFiles(user.openCodeConfig, { "opencode.json": { provider: { a: { options: { apiKey: "sk-private" } } } } });
  writeFiles(user.openCodeConfig, { "opencode.json": read(user, "opencode.json").replaceAll("\n ", "") });
  expect(await user.must(["patchlab", "sync", "--dry-run"])).toContain('"apiKey": "***"');
});

test("syncs at the same time lose nothing", async () => {
  using user = new User();
  const profiles = ["a", "b", "c", "d"];
  await Promise.all(profiles.map((name) => user.must(["patchlab", "sync", `--profile=${name}:x/y`])));
  expect(await names(user)).toEqual(["default", ...profiles]);
});

test("a killed sync leaves a config whose prompts exist, and the next one finishes", async () => {
  using user = new User();
  writeFiles(user.openCodeConfig, { "opencode.json": "{}" });
  mkdirSync(join(user.openCodeConfig, "prompts/sdd"), { recursive: true });
  const watcher = watch(join(user.openCodeConfig, "prompts/sdd"), () => started.child.kill("SIGKILL"));
  const started = user.start(["patchlab", "sync", "--profile=cheap:a/b"]);
  await started.result;
  watcher.close();
  const referenced = JSON.stringify(JSON.parse(read(user, "opencode.json"))).match(/prompts\/sdd\/[\w.-]+/g) ?? [];
  expect(referenced.filter((name) => !existsSync(join(user.openCodeConfig, name)))).toEqual([]);
  expect((await user.patchlab("sync", "--profile=cheap:a/b")).stderr).not.toContain("warning");
  expect(await names(user)).toEqual(["default", "cheap"]);
});
