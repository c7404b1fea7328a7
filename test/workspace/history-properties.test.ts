import { expect, test } from "bun:test";
import fc from "fast-check";
import { User } from "../helpers/user.ts";
import { Workspace } from "../helpers/workspace.ts";

const HIDDEN_PATHS = [".env", "lib/tls.pem", "docs/a", "docs"];
const PATHS = [...HIDDEN_PATHS, "a", "b", "lib", "lib/c", "lib/d e"];

const step = fc.record({
  /** How far back each parent is. */
  parents: fc.uniqueArray(fc.integer({ min: 1, max: 3 }), { minLength: 1, maxLength: 2 }),
  edits: fc.array(fc.tuple(fc.constantFrom(...PATHS), fc.option(fc.nat(20), { freq: 3 })), { maxLength: 4 }),
  time: fc.nat(100),
  isTagged: fc.boolean(),
});
type Step = typeof step extends fc.Arbitrary<infer T> ? T : never;

/** Returns each commit's files. The last commit is on `feature`, and the one before on `main`. */
async function importHistory(user: User, steps: Step[]) {
  const trees: Map<string, string>[] = [];
  const commands = steps.map(({ parents: distances, edits, time, isTagged }, index) => {
    const parents = distances.map((distance) => index - distance).filter((parent) => parent >= 0);
    const files = new Map(trees[parents[0] ?? -1] ?? [["kept", "kept"]]);
    for (const [path, content] of edits) {
      for (const other of files.keys())
        if (`${other}/`.startsWith(`${path}/`) || path.startsWith(`${other}/`)) files.delete(other);
      if (content !== null) files.set(path, `<content ${content}>`);
    }
    trees.push(files);
    const branch = `refs/heads/${index === steps.length - 1 ? "feature" : "main"}`;
    const data = (text: string) => `data ${text.length}\n${text}`;
    const who = `T <t@example.com> ${time} +0000`;
    return [
      `reset ${branch}\ncommit ${branch}\nmark :${index + 1}\ncommitter ${who}\n${data(`${index}`)}`,
      ...parents.map((parent, position) => `${position === 0 ? "from" : "merge"} :${parent + 1}`),
      "deleteall",
      ...[...files].map(([path, content]) => `M 100644 inline ${path}\n${data(content)}`),
      ...(isTagged ? [`tag v${index}\nfrom :${index + 1}\ntagger ${who}\n${data("Tag")}`] : []),
    ].join("\n");
  });
  await user.git("init", "-q", "--initial-branch=feature");
  await user.must(["sh", "-ec", "git fast-import --quiet; git reset -q --hard"], { input: `${commands.join("\n")}\n` });
  return trees;
}

test("no object that enters holds a hidden file's content, and every commit has its other files", async () => {
  const histories = fc.array(step, { minLength: 2, maxLength: 12, size: "max" });
  await fc.assert(
    fc.asyncProperty(histories, fc.constantFrom(3, 100), async (steps, commits) => {
      using user = new User();
      const trees = await importHistory(user, steps);
      const workspace = await Workspace.open(user, ".", { exclude: ["docs"] }, { commits });
      expect(workspace.snapshot.history?.problem).toBeUndefined();
      const listing = await workspace.inside(`git fsck --strict >&2
        git log --branches --tags --format='%s %H' | while read -r index id; do echo "@$index"; git grep '' $id | cut -d: -f2-; done`);
      const inner = listing
        .split("@")
        .slice(1)
        .map((text) => text.trim().split("\n"));

      const files = inner.flatMap(([index]) => [...(trees[Number(index)] ?? [])]);
      const hidden = new Set(files.filter(([path]) => HIDDEN_PATHS.includes(path)).map(([, content]) => content));
      const current = [...(trees.at(-1) ?? [])].filter(([path]) => !HIDDEN_PATHS.includes(path));
      const objects = await workspace.inside("git cat-file --batch-all-objects --batch");
      for (const content of hidden.difference(new Set(current.map(([, content]) => content))))
        expect(objects).not.toContain(content);

      // A file whose content was ever under a hidden name may be taken for a renamed one.
      const suspects = new Set(files.filter(([, content]) => hidden.has(content)).map(([path]) => path));
      const tainted = new Set(files.filter(([path]) => suspects.has(path)).map(([, content]) => content));
      for (const [index, ...lines] of inner) {
        const real = [...(trees[Number(index)] ?? [])].filter(([path]) => !HIDDEN_PATHS.includes(path));
        const certain = Number(index) === steps.length - 1 ? real : real.filter(([, content]) => !tainted.has(content));
        expect(real.map((file) => file.join(":"))).toEqual(expect.arrayContaining(lines));
        expect(lines).toEqual(expect.arrayContaining(certain.map((file) => file.join(":"))));
      }
    }),
    { seed: 1, numRuns: 12 },
  );
});
