import { expect, test } from "bun:test";
import { planHandover } from "../../src/workspace/apply/handovers.ts";
import { Repository } from "../../src/workspace/repository.ts";
import { User } from "../helpers/user.ts";

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
const SNAPSHOT = "Snapshot of uncommitted changes\n\nThe sandbox started here. It is not the agent's work.\n";
const OPTIONS = { mode: "commits", signs: false, signsOff: false } as const;

async function open(user: User) {
  await user.initRepository({ a: LINES });
  const repository = new Repository(user.project, `${user.project}/.git/objects`);
  return {
    start: await user.git("rev-parse", "HEAD"),
    /** A file that is null is removed. */
    async commit(parent: string, files: Record<string, string | null>, message = "Change") {
      await user.git("checkout", "--quiet", "--detach", parent);
      for (const name of Object.keys(files).filter((name) => files[name] === null)) await user.git("rm", name);
      await user.commit(Object.fromEntries(Object.entries(files).filter(([, text]) => text !== null)), message);
      return user.git("rev-parse", "HEAD");
    },
    async plan(baseline: string, tip: string, trunk: string, existing?) {
      const work = { id: "test", baseline, tip, applications: [] };
      return { ...(await planHandover(repository, work, { trunk, existing }, OPTIONS)).result, baseline };
    },
  };
}

test("a copy of an uncommitted file is refused, and squashed away if only a commit on the way has it", async () => {
  using user = new User();
  const { start, commit, plan } = await open(user);
  const baseline = await commit(start, { notes: "private\n" }, SNAPSHOT);
  const copied = await commit(baseline, { copy: "private\n" });
  expect(await plan(baseline, copied, start)).toMatchObject({ kind: "needs edits", files: ["notes"] });
  const cleaned = await commit(copied, { copy: "public\n" });
  expect(await plan(baseline, cleaned, start)).toMatchObject({ commitCount: 1, squashedInstead: true });
});

test("work that builds on a commit which the trunk lacks says so", async () => {
  using user = new User();
  const { start, commit, plan } = await open(user);
  const baseline = await commit(start, { b: "unpushed\n" });
  const tip = await commit(baseline, { b: "agent\n" });
  expect(await plan(baseline, tip, start)).toMatchObject({ kind: "needs commits", files: ["b"] });
});

test("a branch goes on growing after the baseline has moved", async () => {
  using user = new User();
  const { start, commit, plan } = await open(user);
  const agents = LINES.replace("1", "agent");
  const last = await plan(start, await commit(start, { a: agents }), start);
  const existing = { last, head: await commit(last.commit, { a: agents.replace("9", "other") }) };
  const filesOf = ({ commit }) => user.git("ls-tree", "--name-only", commit);

  const edited = await commit(start, { notes: "private\n" }, SNAPSHOT);
  const more = await commit(await commit(edited, { a: agents }), { b: "b\n" });
  const added = await plan(edited, more, start, existing);
  expect([added.commitCount, await filesOf(added)]).toEqual([1, "a\nb"]);

  const trunk = await commit(start, { a: LINES.replace("1", "main") });
  const merged = await plan(trunk, await commit(trunk, { a: LINES.replace("1", "both") }), trunk, existing);
  expect(await user.git("show", `${merged.commit}:a`)).toBe(LINES.replace("1", "both").replace("9", "other").trim());
  expect(await user.git("rev-parse", `${merged.commit}^@`)).toBe(`${existing.head}\n${trunk}`);

  const clash = await commit(last.tip, { a: agents.replace("9", "agent") });
  expect(await plan(start, clash, start, existing)).toMatchObject({ kind: "conflicts with branch", files: ["a"] });

  // The user has applied the work, changed it and kept that to themselves. It must not be taken off the branch.
  const unpushed = await commit(last.tip, { a: LINES.replace("1", "mine") });
  const onIt = await commit(unpushed, { b: "b\n" });
  expect(await user.git("show", `${(await plan(unpushed, onIt, start, existing)).commit}:a`)).toStartWith("agent");
  const repeated = await commit(start, { a: LINES.replace("1", "mine") });
  expect(await plan(repeated, await commit(repeated, { b: "b\n" }), start, existing)).toMatchObject({
    kind: "needs commits",
  });

  // The same when the sandbox has started from the branch itself, and then from the trunk again.
  const later = await plan(
    existing.head,
    await commit(existing.head, { b: "b\n", a: LINES.replace("1", "x") }),
    start,
    existing,
  );
  const back = await plan(start, await commit(start, { b: "b\n" }), start, { head: later.commit, last: later });
  expect(back.kind).toBe("conflicts with branch");
});
