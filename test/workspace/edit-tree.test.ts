import { expect, test } from "bun:test";
import fc from "fast-check";
import { editTree } from "../../src/workspace/git/edit-tree.ts";
import { Git } from "../../src/workspace/git/git.ts";
import { joinRecords } from "../../src/workspace/git/paths.ts";
import { ABSENT, indexRecords } from "../../src/workspace/git/trees.ts";
import { User } from "../helpers/user.ts";

// These sort differently as files and as folders, are not UTF-8, or are not allowed.
const name = fc.constantFrom("a", "a", "a.b", "a0", "b", "tab\tand\nline", "\xff", ".git");
const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));

test.each(["sha1", "sha256"])("an edit gives the tree that git's whole index gives, in %s", async (format) => {
  using user = new User();
  const git = new Git(user.home);
  await git.text(["init", "--quiet", `--object-format=${format}`]);
  const blob = await git.text(["hash-object", "-w", "--stdin"], { input: "text" });
  const absent = "1".repeat(blob.length);
  const file = fc.record({
    path,
    mode: fc.constantFrom("100644", "100755", "120000"),
    oid: fc.constantFrom(blob, absent),
  });
  const submodule = fc.record({ path, mode: fc.constant("160000"), oid: fc.constant(absent) });
  const removal = fc.record({ path, mode: fc.constant(ABSENT), oid: fc.constant(blob) });
  // At the end of its index, git 2.38 overlooks that a file and a folder have one name.
  const last = { path: "\xff\xff", mode: "100644", oid: blob };
  const byIndex = (tree, changes) =>
    git.withIndex(tree, async (indexed) => {
      await indexed.text(["update-index", "-z", "--index-info"], { input: joinRecords(indexRecords(changes)) });
      return indexed.text(["write-tree", "--missing-ok"]);
    });

  const trees = fc.array(fc.oneof(file, file, submodule), { maxLength: 12 });
  const edits = fc.array(fc.oneof(file, submodule, removal), { maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(trees, edits, fc.nat(), async (files, others, dropped) => {
      const tree = await byIndex(undefined, [last, ...files]);
      const removed = files.filter((_, index) => dropped & (1 << index)).map((one) => ({ ...one, mode: ABSENT }));
      const changes = [...others, ...removed];
      expect(await editTree(git, tree, changes)).toBe(await byIndex(tree, changes));
    }),
    { seed: 20, numRuns: 40 },
  );
});
