import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { BINARY } from "../../scripts/build.ts";
import { BASE_IMAGE } from "../../scripts/environment/images.ts";
import { SandboxUser } from "../helpers/sandbox.ts";
import { eventually } from "../helpers/terminal.ts";

const FLAGS = ["--tool=shell", "--image", BASE_IMAGE];
const SETUP = {
  ".patchlab/configuration.yaml": "setup: sh install.sh",
  "install.sh": "cp requirements.txt installed\n",
  "requirements.txt": "1\n",
};

async function start(files: Record<string, string>) {
  const user = await SandboxUser.start(1, undefined, files);
  user.madeImages = true;
  return user;
}

async function create(user: SandboxUser, script: string, ...flags: string[]) {
  const { stdout, stderr, exitCode } = await user.patchlab("create", ...FLAGS, "-p", script, ...flags);
  expect(exitCode, stderr).toBe(0);
  return { stdout, isWarm: stderr.includes("from the warm cache"), ranSetup: stderr.includes("Setting up"), stderr };
}

async function warmImages(user: SandboxUser) {
  return JSON.parse(await user.must([BINARY, "images", "--json"])).filter(
    ({ kind, name }) => kind === "warm" && name.startsWith("patchlab-warm"),
  );
}

test("a create fills the cache behind it, and set-up runs again only when its inputs change", async () => {
  await using user = await start({ ...SETUP, a: "1\n", b: "2\n" });
  user.env.CI = undefined;
  expect(await create(user, "touch agent-work")).toMatchObject({ isWarm: false, ranSetup: true });
  await eventually(async () => (await warmImages(user)).length > 0 && (await user.containers()).length === 1);
  user.env.CI = "true";

  user.write({ c: "3\n" });
  // Two files of one size and age: only their inodes tell git that one replaced the other.
  const warm = await create(user, "cat installed c; test ! -e agent-work; mv a b");
  expect(warm).toMatchObject({
    isWarm: true,
    ranSetup: false,
    stdout: "1\n3\n",
    stderr: expect.stringContaining("2 files changed"),
  });
  expect(await create(user, "true", "--no-cache")).toMatchObject({ isWarm: false });
  user.write({ "requirements.txt": "2\n" });
  expect(await create(user, "cat installed")).toMatchObject({ isWarm: false, stdout: "2\n" });
});

test("the cache holds nothing that this run hides, and survives a killed fill and a pruned image", async () => {
  await using user = await start({ a: "1", ".env": "HIDDEN", "docs/b": "HIDDEN" });
  user.write({ scratch: "HIDDEN" });
  const killed = user.start([BINARY, "warm", ...FLAGS, "--include-secrets"]);
  await eventually(async () => (await user.containers()).length > 0);
  killed.child.kill("SIGKILL");
  await user.must([BINARY, "warm", ...FLAGS, "--include-secrets"]);
  await user.must([BINARY, "warm", ...FLAGS, "--exclude", "docs"]);
  user.write({ ".git/info/exclude": "scratch\n" });

  const everything = "ls -A; git cat-file --batch-all-objects --batch | grep -ac HIDDEN || true";
  const [one, other] = await Promise.all([
    create(user, everything, "--exclude", "docs"),
    create(user, everything, "--exclude", "docs"),
  ]);
  expect([one, other]).toMatchObject(Array(2).fill({ isWarm: true, stdout: ".git\na\n0\n" }));

  await user.must(["docker", "rm", "--force", ...(await user.containers())]);
  await user.must(["docker", "rmi", ...(await warmImages(user)).map(({ name }) => name)]);
  expect(await create(user, everything, "--exclude", "docs")).toMatchObject({ isWarm: false, stdout: ".git\na\n0\n" });
});

const path = fc.constantFrom("a", "b", "dir/c", "dir/d e", "dir", "ü", "x.pem");
const change = fc.record({
  path,
  kind: fc.constantFrom("write", "write", "executable", "link", "remove", "commit"),
  text: fc.string(),
});

test("warm and cold give the same workspace after random changes on the host", async () => {
  await using user = await start({ ...SETUP, a: "1", "dir/c": "2" });
  await user.must([BINARY, "warm", ...FLAGS]);
  const describe = `find . -path ./.git -prune -o -printf '%p %y %m %l\\n' -type f -exec cksum {} + | sort
    git status --short --ignored; git log --format='%T %s'; git for-each-ref --format='%(tree)'; git fsck --no-dangling`;

  await fc.assert(
    fc.asyncProperty(fc.array(change, { minLength: 4, maxLength: 10 }), async (changes) => {
      for (const { path, kind, text } of changes) {
        if (kind === "commit") await user.commit({});
        else
          await user.run([
            "sh",
            "-c",
            '[ -d dir ] && [ ! -L dir ] || rm -f dir; rm -rf "$1"; mkdir -p "$(dirname "$1")"',
            "sh",
            path,
          ]);
        if (kind === "link") await user.must(["ln", "-s", "nowhere", path]);
        if (kind === "write" || kind === "executable") user.write({ [path]: text });
        if (kind === "executable") await user.must(["chmod", "+x", path]);
      }
      const [warm, cold] = await Promise.all([create(user, describe), create(user, describe, "--no-cache")]);
      expect([warm.isWarm, warm.stdout]).toEqual([true, cold.stdout]);
    }),
    // Each run builds on the last in the same repository, so a failing one cannot be shrunk.
    { seed: 3, numRuns: 5, endOnFailure: true },
  );
});

test("a fill does nothing once the host has moved on, and a forced rebuild drops what was made before", async () => {
  await using user = await start(SETUP);
  const image = ["--tool=shell", "--image", await user.freshBase(BASE_IMAGE)];
  const isWarm = async () => (await user.patchlab("create", ...image, "-p", "true")).stderr.includes("warm cache");
  user.env.CI = undefined;
  const session = user.start([BINARY, "create", ...image, "-p", "touch ~/here; until [ -e ~/go ]; do sleep 0.1; done"]);
  await eventually(async () => (await user.patchlab("exec", "--", "sh", "-c", "test -e ~/here")).exitCode === 0);
  await user.commit({ "install.sh": "touch by-the-agent" });
  await user.inside("touch ~/go");
  await session.result;
  user.env.CI = "true";
  await eventually(() => existsSync(join(user.state, "cache/warm")));
  expect((await user.patchlab("warm", ...image)).stderr).toContain("The cache is warm for");

  expect(await isWarm()).toBe(true);
  await user.must([BINARY, "build-image", ...image, "--force-rebuild"]);
  expect(await isWarm()).toBe(false);
});
