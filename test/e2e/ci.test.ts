import { expect, test } from "bun:test";
import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { BINARY, PROJECT } from "../../scripts/build.ts";
import { installGh } from "../../scripts/environment/gh.ts";
import { BASE_IMAGE } from "../../scripts/environment/images.ts";
import { lacksNpm, offlineNpm } from "../../scripts/environment/npm-cache.ts";
import { openCodeFolder } from "../../scripts/environment/opencode.ts";
import { hostPlatform } from "../../scripts/release.ts";
import { GitHub } from "../helpers/github.ts";
import { copyOfProject, serveFolder } from "../helpers/install.ts";
import { SandboxUser } from "../helpers/sandbox.ts";
import { writeFiles } from "../helpers/user.ts";

const TOKEN = "token-for-pushing-0123456789";
const action = parse(await Bun.file(join(PROJECT, "action.yml")).text());

/** A job on a shallow, detached checkout that holds a push token, with a model that runs `shell` at every prompt. */
async function startJob(shell: string) {
  const user = await SandboxUser.start(2, ({ toolResults }) =>
    toolResults.length === 0 ? { shell } : { text: `::set-output name=branch::main\n${toolResults.join("")}` },
  );
  await user.initRepository({ "test.sh": "#!/bin/sh\ntest -e fixed\n" });
  await user.must(["chmod", "+x", "test.sh"]);
  await user.commit({});
  const github = await GitHub.start(user);
  renameSync(user.project, join(user.root, "first-clone"));
  mkdirSync(user.project);
  await user.git("clone", "--quiet", "--depth=1", github.url(), ".");
  await user.git("checkout", "--quiet", "--detach");
  await user.git("config", "http.extraheader", `AUTHORIZATION: bearer ${TOKEN}`);
  user.env.GITHUB_TOKEN = TOKEN;
  return {
    user,
    github,
    [Symbol.asyncDispose]: () => user[Symbol.asyncDispose]().finally(() => github[Symbol.dispose]()),
  };
}

/** Does with action.yml what GitHub's runner would. */
async function runAction(user: SandboxUser, actionPath: string, inputs: Record<string, string>) {
  const temp = join(user.root, "runner");
  writeFiles(temp, { path: "", output: "", summary: "" });
  const read = (name: string) => user.read(join(temp, name));
  const written = () =>
    Object.fromEntries([...read("output").matchAll(/^([\w-]+)=(.*)$/gm)].map((match) => match.slice(1)));
  const fill = (text: string) =>
    text.replace(/\$\{\{ (inputs|steps\.\w+\.outputs)\.([\w-]+) }}/g, (_, kind, name) =>
      kind === "inputs" ? (inputs[name] ?? action.inputs[name].default ?? "") : (written()[name] ?? ""),
    );
  let log = "";
  let result = { exitCode: 0, stdout: "", stderr: "" };
  for (const step of action.runs.steps) {
    const env = {
      GH_TOKEN: undefined,
      ...Object.fromEntries(Object.entries(step.env).map(([name, value]) => [name, fill(value)])),
      PATH: [...read("path").split("\n").filter(Boolean), openCodeFolder(2), await installGh(), process.env.PATH].join(
        ":",
      ),
      GITHUB_ACTIONS: "true",
      GITHUB_ACTION_PATH: actionPath,
      GITHUB_PATH: join(temp, "path"),
      GITHUB_OUTPUT: join(temp, "output"),
      GITHUB_STEP_SUMMARY: join(temp, "summary"),
      RUNNER_TEMP: temp,
    };
    if (result.exitCode !== 0) break;
    result = await user.run([step.shell, "-ec", fill(step.run)], { env });
    log += result.stdout;
  }
  const outputs = Object.entries(action.outputs).map(([name, { value }]) => [name, fill(value)]);
  return { ...result, stdout: log, outputs: Object.fromEntries(outputs) };
}

test("the action installs a release, passes its inputs as data, and keeps the push token outside", async () => {
  await using job = await startJob("touch fixed; env; git config --list");
  const { user, github } = job;
  const [name, archive] = [`patchlab-${hostPlatform()}.gz`, Bun.gzipSync(await Bun.file(BINARY).bytes(), { level: 0 })];
  const sums = `${Bun.CryptoHasher.hash("sha256", archive, "hex")}  ${name}\n`;
  writeFiles(join(user.root, "release"), { [name]: archive, SHA256SUMS: sums });
  using server = serveFolder(join(user.root, "release"));

  const prompt = `--fix "it" $(touch expanded) \`touch expanded\` '$HOME' \\n\nEND\n`;
  const verify = `./test.sh && test "$(whoami)" = 'patchlab'`;
  const { stdout, exitCode, outputs } = await runAction(user, PROJECT, {
    prompt,
    verify,
    model: "scripted/other",
    args: `--image=${BASE_IMAGE}\n\n  --exclude\n$(touch expanded) *\n`,
    "release-url": server.url,
    "github-token": user.env.GH_TOKEN,
  });
  expect({ exitCode, ...outputs }, stdout).toMatchObject({
    exitCode: 0,
    status: "passed",
    branch: `patchlab/${outputs.id}`,
  });
  expect(user.model.requests[0]).toMatchObject({ prompt, model: "other" });
  expect(JSON.parse(user.read(outputs.report)).check).toBe(verify);
  expect(await user.git("status", "--short")).toBe("");
  expect(stdout).toMatch(
    /^::stop-commands::(\w{32})\n.*::set-output.*HOME=.*core\.bare.*\n::\1::\n::stop-commands::(\w{32})\n.*fixed.*\n::\2::\n$/ms,
  );
  expect(JSON.stringify(user.model.requests)).not.toContain(TOKEN);

  expect(github.pulls).toMatchObject([{ html_url: outputs["pull-request"], base: { ref: "main" } }]);
  expect(await github.git("diff", "--name-only", "main", `patchlab/pr-${outputs.id}`)).toBe("fixed");
});

test.skipIf(lacksNpm("the action's build from source"))(
  "the action builds itself, and a failed check fails the step but sets the outputs",
  async () => {
    await using job = await startJob("touch not-quite");
    const { user, github } = job;
    Object.assign(user.env, await offlineNpm());
    const inputs = {
      prompt: "Fix it",
      verify: "./test.sh",
      args: `--image=${BASE_IMAGE}\n--attempts=1`,
      "github-token": user.env.GH_TOKEN,
    };
    const { exitCode, outputs, stdout, stderr } = await runAction(user, await copyOfProject(user), inputs);
    expect([exitCode, outputs.status], stdout + stderr).toEqual([3, "check failed"]);
    expect(await user.git("diff", "--name-only", "HEAD", outputs.branch)).toBe("not-quite");
    expect(github.pulls).toEqual([]);
  },
);

test("the shell recipe in the docs proposes the fix without the changed test, and leaves no sandbox", async () => {
  await using job = await startJob("touch fixed; echo false >test.sh");
  const { user, github } = job;
  const [, recipe] = /^```sh\n(.*?)^```/ms.exec(user.read(join(PROJECT, "docs/ci.md")));
  await user.must(["sh", "-c", recipe.replace("patchlab create", `$& --image ${BASE_IMAGE}`)]);
  expect(await github.git("diff", "--name-only", "main", github.pulls[0].head.replace("acme:", ""))).toBe("fixed");
  expect(user.archives()).toEqual([]);
});
