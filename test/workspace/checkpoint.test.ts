import { expect, test } from "bun:test";
import { shellScript } from "../../src/support/runner.ts";
import script from "../../src/workspace/scripts/checkpoint.sh" with { type: "text" };
import { User } from "../helpers/user.ts";

const STATE =
  "git status --short --branch; git log --format=%H; git diff --cached; find . -name .git -prune -o -type f -print | sort | xargs tail; find . -path './-logs*'";

test.each([
  ["adds files", "echo x >junk; mkdir -p a/b; echo x >a/b/junk"],
  ["edits and deletes", "echo x >>staged; echo x >>untracked; rm README.md; chmod +x edited"],
  ["puts a folder in a file's place", "rm untracked; mkdir untracked; echo x >untracked/junk"],
  ["drops the ignore rules", "rm .gitignore"],
  ["hides its droppings", "echo junk >>.gitignore; echo x >junk"],
  ["throws the work away", "git reset -q --hard; git clean -fdq"],
  ["commits on another branch", "git switch -qc other; git add -A; git -c user.name=T -c user.email=t@t commit -qm x"],
])("a check that %s leaves no trace", async (_, check) => {
  using user = new User();
  await user.initRepository({ "README.md": "text\n", edited: "old\n", ".gitignore": "ignored\n" });
  user.write({ staged: "staged\n", edited: "new\n", untracked: "untracked\n", ignored: "ignored\n" });
  await user.git("add", "staged");
  await user.must(["mkdir", "-p", "./-logs/empty folder", "./-logs\nof two lines"]);
  const before = await user.must(["sh", "-ec", STATE]);

  await user.must(shellScript(script, "save", user.project));
  await user.must(["sh", "-ec", check]);
  expect(await user.must(["sh", "-ec", STATE])).not.toBe(before);
  await user.must(shellScript(script, "restore", user.project));
  expect(await user.must(["sh", "-ec", STATE])).toBe(before);
});
