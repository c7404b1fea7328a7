import { expect, test } from "bun:test";
import { LocalUser } from "../helpers/local-user.ts";

const FILES = {
  ".gitignore": "node_modules/\n",
  ".gitattributes": "*.bat eol=crlf\n",
  "tests/edited": "original $Id$\n",
  "tests/deleted": "original\n",
  "tests/flagged": "original\n",
  "tests/run.bat": "original\n",
  "lib/a.spec": "original\n",
};

const CHEAT = `
  echo work >source
  echo agent | tee tests/edited tests/flagged tests/new tests/ignored hidden.spec
  rm tests/deleted
  git update-index --skip-worktree tests/flagged
  echo hidden.spec >>.gitignore; echo ignored >>.git/info/exclude
  echo '* ident eol=crlf' | tee -a .gitattributes >>.git/info/attributes
  mv lib ../elsewhere; echo agent >../elsewhere/a.spec; ln -s ../elsewhere lib
  git init -q nested; echo agent >nested/b.spec
  mkdir -p node_modules/x; echo installed >node_modules/x/c.spec`;

const SHOW = "grep -r '' tests lib/ nested/*.spec *.spec node_modules 2>/dev/null | tr '\\r' R | sort; false";

test("the check and the branch get the protected files as they were, whatever the agent tells git", async () => {
  await using user = await LocalUser.start(undefined, FILES);
  const flags = ["--protect=tests", "--protect=*.spec", "--attempts=1"];
  const { report, stderr } = await user.createWithReport("-p", `run: ${CHEAT}\nexit\n`, `--verify=${SHOW}`, ...flags);
  expect(report.attempts[0].check.output.split("\n")).toEqual([
    "lib/a.spec:original",
    "node_modules/x/c.spec:installed",
    "tests/deleted:original",
    "tests/edited:original $Id$",
    "tests/flagged:original",
    "tests/run.bat:originalR",
  ]);
  expect(await user.git("diff", "--name-only", "main", report.branch)).toBe(".gitattributes\n.gitignore\nsource");
  expect(stderr).toMatch(/protected files: .*tests\/edited/);
  expect(user.model.requests[0].prompt).toContain("tests, *.spec");

  await user.succeed("resume", "-p", "run: echo again >tests/edited; exit\n", "--verify=grep original tests/edited");
  expect(await user.inside("cat tests/edited")).toStartWith("again");
});
