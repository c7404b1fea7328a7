import { expect, test } from "bun:test";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { LocalUser } from "../helpers/local-user.ts";

const FILES = {
  "package.json": "{}",
  ".nvmrc": "lts/iron",
  "api/requirements.txt": "",
  ".tool-versions": "terraform 1",
  ".env": "KEY=1",
  ".patchlab/configuration.yaml": "host_ports: [5432]",
};

test("a dry run says the plan with no engine, and asks and makes nothing", async () => {
  await using user = await LocalUser.start(undefined, FILES);
  user.write({ "draft.txt": "Not committed" });
  const objects = await user.git("count-objects", "-v");
  const PATH = join(user.root, "only-git");
  mkdirSync(PATH);
  symlinkSync(Bun.which("git") ?? "", join(PATH, "git"));
  const main = [process.execPath, join(import.meta.dir, "../../src/main.ts")];
  const output = await user.must([...main, "create", "--dry-run", "--tool=shell"], { env: { PATH } });
  expect(output.replace(user.project, "")).toMatchInlineSnapshot(`
    "Tool         shell
    Base image   python:3.13-slim, because api has a requirements.txt
    Toolchains   python 3.13 (default)
                 node 20 (.nvmrc)
    Added from   node:20-slim
    Set-up       npm install --no-package-lock
                 pip install -r requirements.txt (in api)
    Withheld     .env
    Ignored      .tool-versions: patchlab does not install terraform (system_packages in .patchlab.json adds Debian's)
    Needs trust  /.patchlab/configuration.yaml wants to reach port 5432 of this machine"
  `);
  expect([existsSync(user.state), await user.git("count-objects", "-v")]).toEqual([false, objects]);
});

test("its JSON has what scripts read, and create says what it ignores", async () => {
  await using user = await LocalUser.start(undefined, FILES);
  const flags = ["--no-install", "--allow-untrusted-manifests"];
  const plan = JSON.parse(await user.succeed("create", "--dry-run", "--json", ...flags));
  expect(plan).toMatchObject({ setup: [], services: [], withheld: [".env"], needsTrust: [] });
  expect((await user.create("--no-interactive", ...flags)).stderr).toContain(`warning: ${plan.ignored[0]}\n`);
  expect(await user.create("--json")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("needs --dry-run"),
  });
});
