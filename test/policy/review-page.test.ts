import { expect, test } from "bun:test";
import { LocalUser } from "../helpers/local-user.ts";

const LINES = Array.from({ length: 40 }, (_, index) => `line ${index}\n`).join("");

test("diff --html has the files, the answer and the check, and narrows as diff does", async () => {
  const files = {
    ".gitattributes": "made.txt linguist-generated\n",
    old: LINES,
    kind: "a\n",
    moved: `${LINES}${LINES}`,
  };
  await using user = await LocalUser.start(undefined, files);
  const script = `git mv old 'new <b>'; echo more >>'new <b>'; ln -sf old kind; printf '\\0' >binary; git mv moved moved.lock
    echo x >made.txt; echo y >yarn.lock; echo z >zone; echo 'zone linguist-generated' >>.gitattributes; echo '**bold**'`;
  const { report } = await user.createWithReport("-p", `run: ${script}`, "--verify", "echo fine");
  expect(report.changedFiles.filter(({ path }) => /^(old|new)/.test(path))).toMatchObject([
    { change: "added", insertions: 41, renamed: { from: "old", insertions: 1, deletions: 0 } },
    { change: "deleted", deletions: 40 },
  ]);
  const pageOf = async (...args: string[]) => {
    await user.succeed("diff", "--html", "../page.html", ...args);
    return user.read("../page.html");
  };

  const page = await pageOf();
  expect(page).toMatch(new RegExp(`patchlab apply ${report.id}<.*The check passed.*fine.*<strong>bold</strong>`, "s"));
  const sections = page.split('<details class="file"').slice(1);
  const words = (section: string) =>
    section
      .replace(/^[^>]*>|@@.*?@@|<[^>]*>/g, " ")
      .trim()
      .replace(/\s+/g, " ");
  expect(sections.map(words)).toEqual([
    ".gitattributes +1 made.txt linguist-generated zone linguist-generated",
    "binary added binary A binary file",
    "kind file → symbolic link +1 −1 a old \\ No newline at end of file",
    "moved → moved.lock The content is the same",
    "old → new &lt;b&gt; +1 line 36 line 37 line 38 line 39 more",
    "zone added +1 z",
    "made.txt added generated +1 x",
    "yarn.lock added lockfile +1 y",
  ]);
  expect(sections.map((section) => /^[^>]* open>/.test(section))).toEqual([...Array(6).fill(true), false, false]);

  await user.succeed("resume", "-p", "run: echo later >>zone; echo later >other");
  await user.inside("touch by-hand");
  const narrowed = await pageOf("--last", "--", "zone");
  expect(narrowed).toMatch(/Only session 2.* -- zone<.*has changed since.*data-old="1" data-new="1">z<.*>later</s);
  expect(narrowed).not.toContain("<code>other</code>");
});
