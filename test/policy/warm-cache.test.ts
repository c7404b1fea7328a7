import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { LocalUser } from "../helpers/local-user.ts";
import { eventually } from "../helpers/terminal.ts";

const FLAGS = ["--tool=shell"];
const SETUP = {
  ".patchlab/configuration.yaml": "setup: sh install.sh",
  "install.sh": "cp requirements.txt installed\n",
  "requirements.txt": "1\n",
};

async function create(user: LocalUser, script: string, ...flags: string[]) {
  const { stdout, stderr, exitCode, report } = await user.createWithReport(...FLAGS, "-p", script, ...flags);
  expect(exitCode, stderr).toBe(0);
  const { name, record } = user.engine.container(`patchlab-${report.id}`);
  const ranSetup = user.engine.log().some((entry) => entry.name === name && entry.mark === "setup");
  return { stdout, stderr, ranSetup, isWarm: record?.image.startsWith("patchlab-warm") };
}

async function warmImages(user: LocalUser) {
  return JSON.parse(await user.succeed("images", "--json")).filter(
    ({ kind, name }) => kind === "warm" && name.startsWith("patchlab-warm"),
  );
}

test("a create fills the cache behind it, and set-up runs again only when its inputs change", async () => {
  await using user = await LocalUser.start(undefined, { ...SETUP, a: "1\n", b: "2\n" });
  user.env.CI = undefined;
  expect(await create(user, "touch agent-work")).toMatchObject({ isWarm: false, ranSetup: true });
  await eventually(async () => (await warmImages(user)).length > 0 && user.containers().length === 1);
  user.env.CI = "true";

  user.write({ c: "3\n" });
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
  await using user = await LocalUser.start(undefined, { a: "1", ".env": "HIDDEN", "docs/b": "HIDDEN" });
  user.write({ scratch: "HIDDEN" });
  user.write({ ".patchlab/configuration.yaml": `setup: test -e ${user.root}/go || sleep 1000` });
  user.write({ ".git/info/exclude": ".patchlab\n" });
  const killed = user.start([user.binary, "warm", ...FLAGS, "--include-secrets"]);
  await eventually(() => user.processes("setup").length > 0);
  killed.child.kill("SIGKILL");
  user.write({ "../go": "" });
  await user.succeed("warm", ...FLAGS, "--include-secrets");
  await user.succeed("warm", ...FLAGS, "--exclude", "docs");
  user.write({ ".git/info/exclude": ".patchlab\nscratch\n" });

  const everything = "ls -A; git cat-file --batch-all-objects --batch | grep -ac HIDDEN || true";
  const [one, other] = await Promise.all([
    create(user, everything, "--exclude", "docs"),
    create(user, everything, "--exclude", "docs"),
  ]);
  expect([one, other]).toMatchObject(Array(2).fill({ isWarm: true, stdout: ".git\na\n0\n" }));

  await user.removeContainers();
  for (const { name } of await warmImages(user)) expect(await user.engine.images.remove(name)).toBe(true);
  expect(await create(user, everything, "--exclude", "docs")).toMatchObject({ isWarm: false, stdout: ".git\na\n0\n" });
});

const path = fc.constantFrom("a", "b", "dir/c", "dir/d e", "dir", "ü", "x.pem");
const change = fc.record({
  path,
  kind: fc.constantFrom("write", "write", "executable", "link", "remove", "commit"),
  text: fc.string(),
});

test("warm and cold give the same workspace after random changes on the host", async () => {
  await using user = await LocalUser.start(undefined, { ...SETUP, a: "1", "dir/c": "2" });
  await user.succeed("warm", ...FLAGS);
  const describe = `find . -path ./.git -prune -o -exec ls -ld {} + | awk '{ $2 = $5 = $6 = $7 = $8 = ""; print }' | sort
    find . -path ./.git -prune -o -type f -exec cksum {} + | sort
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
  await using user = await LocalUser.start(undefined, SETUP);
  const isWarm = async () => (await create(user, "true")).isWarm;
  user.env.CI = undefined;
  const session = user.start([
    user.binary,
    "create",
    ...FLAGS,
    "-p",
    "touch ~/here; until [ -e ~/go ]; do sleep 0.1; done",
  ]);
  await eventually(async () => (await user.patchlab("exec", "--", "sh", "-c", "test -e ~/here")).exitCode === 0);
  await user.commit({ "install.sh": "touch by-the-agent" });
  await user.inside("touch ~/go");
  await session.result;
  user.env.CI = "true";
  await eventually(() => existsSync(join(user.state, "cache/warm")));
  expect((await user.patchlab("warm", ...FLAGS)).stderr).toContain("The cache is warm for");

  expect(await isWarm()).toBe(true);
  await user.succeed("build-image", ...FLAGS, "--force-rebuild");
  expect(await isWarm()).toBe(false);
});

test("a warm start gets new tags, and no image serves that holds a secret under its earlier name", async () => {
  await using user = await LocalUser.start(undefined, { ...SETUP, settings: "HIDDEN", "tls.pem": "1" });
  await user.succeed("warm", ...FLAGS);
  await user.commit({ a: "1" });
  await user.git("tag", "-a", "v2", "-m", "Release");
  expect(await create(user, "git describe; git rev-list --count main")).toMatchObject({
    isWarm: true,
    stdout: "v2\n2\n",
  });

  await user.git("mv", "settings", ".env");
  await user.commit({});
  const search = "git cat-file --batch-all-objects --batch | grep -ac HIDDEN || true";
  expect(await create(user, search)).toMatchObject({ isWarm: false, stdout: "0\n" });
});
