// Random rounds of work, checked against a model that merges without git: a file is three values, far enough apart.

import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import fc from "fast-check";
import { toText } from "../../src/workspace/git/paths.ts";
import { CONFLICT_LIST } from "../../src/workspace/rounds/conflicts.ts";
import { filesIn } from "../crash/observe.ts";
import { User } from "../helpers/user.ts";
import { BRANCH, Workspace } from "../helpers/workspace.ts";

const NAMES = ["a", "b c", "ü"];
type Files = Record<string, string[] | undefined>;

const textOf = (name: string, values: string[]) =>
  values
    .map((value, slot) => [value, ...[1, 2, 3, 4].map((line) => `${name} ${slot} ${line}`), ""].join("\n"))
    .join("");
const present = (files: Files) => Object.entries(files).filter(([, values]) => values);
const scriptFor = (name: string, values?: string[]) =>
  values ? `printf '${textOf(name, values)}' >'${name}'` : `rm -f '${name}'`;

/** Where the sides disagree, the result has the agent's value. */
function merge(base: Files, agent: Files, user: Files) {
  const conflicts = new Set<string>();
  const pick = (name: string, old, ours, theirs) => {
    if (Bun.deepEquals(old, ours)) return theirs;
    if (!Bun.deepEquals(old, theirs) && !Bun.deepEquals(ours, theirs)) conflicts.add(name);
    return ours;
  };
  const file = (name: string) =>
    base[name] && agent[name] && user[name]
      ? base[name].map((old, slot) => pick(name, old, agent[name][slot], user[name][slot]))
      : pick(name, base[name], agent[name], user[name]);
  const files: Files = Object.fromEntries(NAMES.map((name) => [name, file(name)]));
  return { files, conflicts: [...conflicts].sort() };
}

const edit = (who: string[]) =>
  fc.record({
    who: fc.constantFrom(...who),
    name: fc.constantFrom(...NAMES),
    /** The last removes the file. */
    slot: fc.constantFrom(0, 0, 0, 1, 1, 2, 3),
    commits: fc.boolean(),
  });
const round = fc.record({
  before: fc.array(edit(["agent", "agent", "host"]), { minLength: 1, maxLength: 4 }),
  between: fc.constantFrom("nothing", "apply", "apply one file", "amend"),
  after: fc.array(edit(["agent", "host", "host", "reviewer"]), { minLength: 1, maxLength: 3 }),
  losesContainer: fc.boolean(),
});

test.each([
  ["as they are", 3, {}],
  ["rebuilt around a withheld file", 4, { ".env": "SECRET" }],
])(
  "after any update, the sandbox has both sides' changes and the branch only the agent's, with commits %s",
  async (_, seed, hidden) => {
    const property = fc.asyncProperty(fc.array(round, { minLength: 2, maxLength: 2 }), async (rounds) => {
      using user = new User();
      let base: Files = Object.fromEntries(NAMES.map((name) => [name, ["start", "start", "start"]]));
      let [agent, host, count] = [base, base, 0];
      await user.initRepository({
        ...hidden,
        ...Object.fromEntries(NAMES.map((name) => [name, textOf(name, base[name])])),
      });
      const workspace = await Workspace.open(user);

      const expectFiles = (folder: string, files: Files) => {
        const { ".env": _, ...found } = filesIn(folder);
        expect(found).toEqual(
          Object.fromEntries(
            present(files).map(([name, values]) => [
              name,
              `file ${Buffer.from(textOf(name, values)).toString("latin1")}`,
            ]),
          ),
        );
      };
      const perform = async (edits) => {
        // The reviewer comes last, or the agent's later work would go to a second branch.
        for (const { who, name, slot, commits } of edits.toSorted(
          (a, b) => Number(a.who === "reviewer") - Number(b.who === "reviewer"),
        )) {
          const files = who === "host" ? host : agent;
          if (!files[name]) continue;
          const values = slot === 3 ? undefined : files[name].with(slot, `${who} ${++count}`);
          const script = `${scriptFor(name, values)}; ${commits || who === "reviewer" ? `git add -A; git -c user.name=${who} -c user.email=a@b commit -qm '${who} ${count}'` : ""}`;
          if (who === "host") host = { ...host, [name]: values };
          else agent = { ...agent, [name]: values };
          if (who === "host") await user.must(["sh", "-ec", script]);
          else await (who === "agent" ? workspace.session(script) : workspace.review(script));
        }
      };

      for (const { before, between, after, losesContainer } of rounds) {
        await perform(before);
        await user.commit(".env" in hidden ? { ".env": `SECRET ${++count}` } : {}, "Move on");
        if (between === "amend") await user.git("commit", "--quiet", "--amend", "--allow-empty", "--message=Amended");
        const only =
          between === "apply" ? NAMES : between === "apply one file" && !Bun.deepEquals(base.a, agent.a) ? ["a"] : [];
        const applied = { ...base, ...Object.fromEntries(only.map((name) => [name, agent[name]])) };
        if (only.length > 0 && merge(base, applied, host).conflicts.length === 0) {
          await workspace.apply("commits", between === "apply" ? [] : only);
          [host, base] = [merge(base, applied, host).files, applied];
        }
        await perform(after);

        const expected = merge(base, agent, host);
        const update = await workspace.update();
        expect(update?.conflicts.map(toText).sort()).toEqual(expected.conflicts);
        expectFiles(user.project, host);
        if (losesContainer) {
          rmSync(workspace.copy.path, { recursive: true });
          await workspace.checkOut();
        }
        [base, agent] = [host, expected.files];
        if (expected.conflicts.length > 0) {
          expect(
            (await workspace.session("echo unrelated >other; git add other; git commit -qm Other")).conflicts,
          ).not.toEqual([]);
          await workspace.session(
            [`rm -f other ${CONFLICT_LIST}`, ...expected.conflicts.map((name) => scriptFor(name, agent[name]))].join(
              "\n",
            ),
          );
        }

        expect(workspace.work).toMatchObject({ conflicts: [], refused: [], leftInside: [], branch: BRANCH });
        expectFiles(workspace.copy.path, agent);
        const range = `${workspace.snapshot.baseline.commit}..${BRANCH}`;
        const changed = await user.git("diff", "--name-only", "--no-renames", "-z", range);
        expect(changed.split("\0").filter(Boolean)).toEqual(
          NAMES.filter((name) => !Bun.deepEquals(base[name], agent[name])),
        );
        expect(await user.git("log", "--patch", range)).not.toMatch(/<<<<<<<|CONFLICT|Move on|Amended|Snapshot/);
        expect(
          await workspace.inside("git fsck --connectivity-only; git cat-file --batch-all-objects --batch"),
        ).not.toContain("SECRET");
      }

      await user.commit({});
      await workspace.apply();
      expectFiles(user.project, agent);
      expect(await workspace.status()).toBe("applied");
    });
    await fc.assert(property, {
      seed: Number(process.env.SEED ?? seed),
      numRuns: Number(process.env.RUNS ?? 2),
      endOnFailure: true,
    });
  },
);
