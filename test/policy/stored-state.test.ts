// `fixtures/version-1` is a state folder as commit 7de713a wrote it for /home/user, with its repository, and what
// `inspect --json` said of it. The sandbox has had two sessions with an `apply` between them. Never change it.
import { expect, test } from "bun:test";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { migrate } from "../../src/sandbox/state/migrations.ts";
import { LocalUser } from "../helpers/local-user.ts";

const FIXTURE = join(import.meta.dir, "../fixtures/version-1");
const ID = "f5dc5839";

async function upgrade() {
  const user = await LocalUser.start();
  const moved = (text: string) =>
    text
      .replaceAll("unix:///home/user/docker.sock", user.engine.folder)
      .replaceAll("/home/user/project", user.project)
      .replaceAll("/home/user", user.home);
  cpSync(join(FIXTURE, "state"), user.state, { recursive: true });
  for (const path of new Bun.Glob("**/{*.json,alternates}").scanSync({ cwd: user.state, absolute: true }))
    writeFileSync(path, moved(readFileSync(path, "utf8")));
  await user.git("fetch", "--quiet", "--update-head-ok", join(FIXTURE, "project.bundle"), "+refs/*:refs/*");
  await user.git("reset", "--quiet", "--hard");
  user.env.TOKEN = "made-up-token-0123456789abcdef";
  const described = JSON.parse(moved(readFileSync(join(FIXTURE, "inspect.json"), "utf8")));
  return Object.assign(user, { described });
}

test("an earlier release's sandbox is described as it was then, but for its container", async () => {
  await using user = await upgrade();
  expect(await user.inspect()).toMatchObject({ ...user.described, status: "no container", proxy: null });
});

test("it resumes with its work, copies, context and artifacts, and applies only what is new", async () => {
  await using user = await upgrade();
  const prompt = "cat file.txt draft.txt local.txt ~/context/plan.md ~/notes.txt ~/set-up";
  const seen = await user.must([user.binary, "resume", ID, "-p", prompt]);
  expect(seen.split("\n")).toEqual(["one", "two", "three", "edit", "ignored", "plan", "remembered", "done"]);
  expect(await user.must([user.binary, "apply"])).toStartWith("Added 1 commit to main");
  expect(user.read("file.txt")).toBe("one\ntwo\nthree\n");
  expect((await user.patchlab("destroy")).stderr).toContain("refused changes to .env");
});

test("the repository stays trusted", async () => {
  await using user = await upgrade();
  expect(await user.create("--tool=notes", "--no-interactive")).toMatchObject({ exitCode: 0 });
});

test("its cache entry has the key that the same sandbox would have today", async () => {
  await using user = await upgrade();
  const script = `
    import { hashCacheKey } from "./src/sandbox/cache/key.ts";
    import { CacheEntry } from "./src/sandbox/cache/entries.ts";
    import { parse } from "valibot";
    const [record, entry] = await Promise.all(Bun.argv.slice(1).map((path) => Bun.file(path).json()));
    console.log(hashCacheKey({ ...record, placements: record.repositories }), parse(CacheEntry, entry).shapeKey);`;
  const files = [`${ID}/sandbox.json`, "cache/warm/cd724f01-3d28/entry.json"].map((path) =>
    join(FIXTURE, "state", path),
  );
  const options = { cwd: join(import.meta.dir, "../.."), env: { PATCHLAB_HOME: "/home/user" } };
  const [today, stored] = (await user.must([process.execPath, "-e", script, ...files], options)).split(" ");
  expect(today).toBe(stored);
});

test("a record goes through the steps after its version, and a newer one is refused", () => {
  const steps = [(record) => ({ ...record, second: true }), (record) => ({ ...record, third: true })];
  expect(migrate({ formatVersion: 1, id: "a" }, "p", steps)).toEqual({
    formatVersion: 3,
    id: "a",
    second: true,
    third: true,
  });
  expect(migrate({ formatVersion: 2 }, "p", steps)).toEqual({ formatVersion: 3, third: true });
  expect(() => migrate({ formatVersion: 4 }, "p", steps)).toThrow("p was written by a newer patchlab");
});
