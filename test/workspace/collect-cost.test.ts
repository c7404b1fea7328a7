import { expect, spyOn, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { User } from "../helpers/user.ts";
import { BRANCH, Workspace } from "../helpers/workspace.ts";

const KEY = "sk-live-0123456789";

async function open(user: User) {
  await user.initRepository();
  await user.git("config", "filter.rot.clean", "tr a-z n-za-m");
  await user.commit({ ".env": "S", ".gitattributes": "*.txt filter=rot\n" });
  const workspace = await Workspace.open(user);
  workspace.credentials = [KEY];
  return workspace;
}

const commits = (count: number, name: string) =>
  `for n in $(seq ${count}); do echo ${name} $n >${name}$n.txt; git add .; git commit -qm $n; done`;

async function subprocessesOfOneEdit(workspace: Workspace) {
  await workspace.inside("echo more >>README.md");
  using spawn = spyOn(Bun, "spawn");
  await workspace.session("true");
  return spawn.mock.calls.length;
}

test.each([
  ["a withheld and a filtered file", "true"],
  ["a key in a refused file", `echo ${KEY} >.env`],
  ["a file that fsck rejects", `printf '[submodule "../x"]\\npath = x\\n' >.gitmodules`],
])("with %s, one more edit costs the same after many commits as after one", async (_, script) => {
  using user = new User();
  const workspace = await open(user);
  await workspace.session(`${script}; ${commits(1, "early")}`);
  const early = await subprocessesOfOneEdit(workspace);
  await workspace.session(commits(script === "true" ? 25 : 4, "late"));
  expect(await subprocessesOfOneEdit(workspace)).toBe(early);
});

test.each([
  ["damaged", '{"formatVersion":1,"transl'],
  ["of a later release", '{"formatVersion":2}'],
])("with a cache that is %s, the branch grows from the same commits", async (_, text) => {
  using user = new User();
  const workspace = await open(user);
  const { tip } = await workspace.session(`echo ${KEY} >.env; ${commits(2, "early")}`);
  user.write({ [join(workspace.repository.store, "collected.json")]: text });
  await workspace.session("echo 2 >README.md");
  expect(await user.git("rev-parse", `${BRANCH}~`)).toBe(tip);
});

test("a collection that is cut off at one step after another ends as an undisturbed one does", async () => {
  using user = new User();
  const workspace = await open(user);
  await workspace.inside(`echo ${KEY} >.env; ${commits(1, "a")}; echo 2 >README.md`);
  const realSpawn = Bun.spawn;
  for (let allowed = 0, isDone = false; !isDone; allowed++) {
    let left = allowed;
    using _spawn = spyOn(Bun, "spawn").mockImplementation((...args) => {
      if (left-- <= 0) throw new Error("Cut off");
      return realSpawn(...args);
    });
    isDone = await workspace.collect().then(
      () => true,
      (error) => (error.message.includes("Cut off") ? false : Promise.reject(error)),
    );
  }
  expect(workspace.work).toMatchObject({ branch: BRANCH, refused: [".env"], redacted: [".env"], unfiltered: [] });
  expect(await workspace.subjects()).toEqual(["1", "Leftovers"]);
  expect(await user.git("show", `${BRANCH}:a1.txt`)).toBe("n 1");
  await workspace.repository.git.text(["fsck", "--strict", workspace.work.innerTip]);
});

test("temporary files are made in the store, and those of a killed collection are cleared", async () => {
  using user = new User();
  const workspace = await open(user);
  const temporary = join(workspace.repository.store, "tmp");
  user.write({ [join(temporary, "killed/objects/pack/tmp_pack_1")]: KEY });
  await workspace.inside(commits(1, "a"));
  using spawn = spyOn(Bun, "spawn");
  await workspace.collect();
  const indexes = spawn.mock.calls.flatMap(([, options]) => options.env.GIT_INDEX_FILE ?? []);
  expect(new Set(indexes.map((path) => path.startsWith(temporary)))).toEqual(new Set([true]));
  expect(readdirSync(temporary)).toEqual([]);
});

test.each([
  ["the host's disk is full", "sleep 0.05; exit 1", "echo 'fatal: No space left' >&2; exit 128", "No space left"],
  ["the container's git fails", "echo 'index is damaged' >&2; exit 1", undefined, "index is damaged"],
])("when %s, that is the error, though both ends fail", async (_, sender, receiver, message) => {
  using user = new User();
  const workspace = await open(user);
  const realSpawn = Bun.spawn;
  using _spawn = spyOn(Bun, "spawn").mockImplementation((argv, options) => {
    const script = argv.includes("index-pack") ? receiver : argv.includes("Leftovers") && sender;
    return realSpawn(script ? ["sh", "-c", script] : argv, options);
  });
  await expect(workspace.collect()).rejects.toThrow(message);
});
