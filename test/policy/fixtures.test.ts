import { expect, test } from "bun:test";
import { LocalUser } from "../helpers/local-user.ts";

const FILES = {
  ".gitignore": "ignored.pem\n",
  "tests/tls.pem": "fixture\n",
  "tests/.npmrc": "_authToken=fixture\n",
  "deploy.pem": "HIDDEN\n",
};
const LOCAL = { "tests/untracked.pem": "HIDDEN\n", "tests/ignored.pem": "HIDDEN\n" };
const LOOK = "ls -A tests | xargs; cat tests/tls.pem; git cat-file --batch-all-objects --batch | grep -ac HIDDEN; true";

test("the warning suggests the exceptions only where a tracked file is withheld", async () => {
  await using user = await LocalUser.start();
  user.write({ ".env": "1" });
  const create = async () => (await user.create("--tool=shell", "-p", "true")).stderr;
  expect(await create()).toContain("Withheld as secret: .env (--include-secrets brings them in)");
  await user.commit({});
  expect(await create()).toMatch(/Withheld as secret: .env .*--include-secret GLOB.*not_secret/);
});

test("not_secret lets in what is committed, and the agent's edits to it come back", async () => {
  const configuration = { ".patchlab/configuration.yaml": "not_secret: [tests]" };
  await using user = await LocalUser.start(undefined, { ...FILES, ...configuration });
  user.write({ ...LOCAL, "tests/staged.pem": "HIDDEN\n", "tests/tls.pem": "HIDDEN\n" });
  await user.git("add", "tests/staged.pem");
  const edits = "for name in tests/tls tests/new tests/untracked deploy; do echo agent >$name.pem; done";
  const { stdout, stderr, report } = await user.createWithReport("--tool=shell", "-p", `${LOOK}; ${edits}`);

  expect(stdout).toBe(".npmrc tls.pem\nfixture\n0\n");
  expect(stderr).toContain("Withheld as secret: deploy.pem (");
  expect(stderr).toContain("counts as a fixture: tests/staged.pem, tests/untracked.pem (--copy");
  expect(stderr).toContain("your edits to: tests/tls.pem (--include-secret");
  expect(await user.git("diff", "--name-only", "HEAD", `patchlab/${report.id}`)).toBe("tests/new.pem\ntests/tls.pem");
});

test("--include-secret brings a tracked file with its edits, for one sandbox", async () => {
  await using user = await LocalUser.start(undefined, FILES);
  user.write({ ...LOCAL, "tests/tls.pem": "edited\n" });
  const look = async (...flags: string[]) => (await user.create("--tool=shell", "-p", LOOK, ...flags)).stdout;
  expect(await look("--include-secret", "tests/*.pem")).toBe("tls.pem\nedited\n0\n");
  expect(await look()).toBe("\n0\n");
});
