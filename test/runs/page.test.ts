import { expect, test } from "bun:test";
import fc from "fast-check";
import { renderHunks } from "../../src/runs/page/hunks.ts";
import { markdown } from "../../src/runs/page/markdown.ts";
import { renderPage } from "../../src/runs/page/page.ts";
import { Git } from "../../src/workspace/git/git.ts";
import { User } from "../helpers/user.ts";

const tagsOf = (page: string) => page.match(/<[^>]*>/g) ?? [];
const textOf = (...pieces: string[]) => fc.string({ unit: fc.constantFrom(...pieces), minLength: 1, size: "medium" });
const hunk = (...lines: string[]) => {
  const count = (sign: string) => lines.filter((line) => line[0] === " " || line[0] === sign).length;
  return renderHunks(`@@ -7,${count("-")} +9,${count("+")} @@ main()\n${lines.join("\n")}\n`).text;
};

test("no text adds an element to the page", async () => {
  const pageWith = async (text: string) => {
    const check = { command: `${text}\n${text}`, outcome: text, output: text, hasPassed: false };
    const entries = [{ title: text, facts: [text], notes: [text], answer: "", check }];
    const overview = { table: [[text], [text, text]], summary: text };
    return (await renderPage({ title: text, task: text, overview, entries })) + hunk(`+${text}`);
  };
  const plain = tagsOf(await pageWith("plain"));
  await fc.assert(
    fc.asyncProperty(textOf("<script>", "</pre>", "<!--", '"', "'", ">", "<", "&", "x"), async (text) => {
      expect(tagsOf(await pageWith(text))).toEqual(plain);
    }),
    { seed: 9 },
  );
});

test("an answer is Markdown that neither links nor loads", () => {
  expect(markdown("# Done\n\n- **a** `<b>`\n\n[here](http://x.test) ![a](y.png) &#x202e;").text).toContain(
    '<h4>Done</h4><ul><li><strong>a</strong> <code>&lt;b&gt;</code></li></ul><p>here <span class="quiet">(http://x.test)</span> <span class="quiet">[image: a (y.png)]</span> <mark>U+202E</mark></p>',
  );
  const pieces = [
    "<img src=x>",
    "<script>",
    '[a](b"c)',
    "![a](b)",
    "<http://x>",
    '```a"b',
    "\n",
    "\n\n",
    "3. ",
    "*",
    "# ",
  ];
  const allowed = /^<\/?(div|span|p|h4|[ou]l|li|pre|code|em|strong|[bh]r)( (class="\w+"|start="\d+"))?>$/;
  fc.assert(
    fc.property(textOf(...pieces), (text) => {
      expect(tagsOf(markdown(text).text).filter((tag) => !allowed.test(tag))).toEqual([]);
    }),
    { seed: 9 },
  );
  expect(markdown(">".repeat(50_000)).text).toContain("nested too deeply");
  expect(markdown(`${"|a".repeat(100)}|\n${"|-".repeat(100)}|\n${"x\n".repeat(1000)}`).text).not.toContain("<table>");
});

test("lines are numbered, and a changed one is paired with its likest, past new ones", () => {
  expect(hunk(" same", "-let total = add(a, b);", "+// Quite new", "+let total = sum(a, b);", " end")).toBe(
    `<div class="hunk">@@ -7,3 +9,4 @@ main()</div><div data-old="7" data-new="9">same</div>
<div class="removed" data-old="8">let total = <del>add</del>(a, b);</div>
<div class="added" data-new="10">// Quite new</div>
<div class="added" data-new="11">let total = <ins>sum</ins>(a, b);</div>
<div data-old="9" data-new="12">end</div>
`,
  );
});

test("marking words loses no text, and what cannot be seen is spelt out", () => {
  const line = fc.tuple(fc.constantFrom("-", "+", " "), textOf("a", "bc", " ", "  ", "(", "é", "😀", "\t"));
  fc.assert(
    fc.property(fc.array(line, { minLength: 1 }), (lines) => {
      const shown = hunk(...lines.map((parts) => parts.join(""))).replace(/^.*?<\/div>|<[^>]*>/g, "");
      expect(shown).toBe(lines.map(([, text]) => `${text}\n`).join(""));
    }),
    { seed: 9 },
  );
  expect(hunk("+a\u202eb\u001b\u{e0041}❤️")).toContain("a<mark>U+202E</mark>b<mark>U+001B</mark><mark>U+E0041</mark>❤️<");
  expect(hunk("-word", "+word\r")).toContain("word<ins><mark>U+000D</mark></ins>");
  expect(hunk("-old\r", "+new\r")).not.toContain("U+000D");
  const many = (word: string) => `${word} `.repeat(300);
  expect(hunk(`-${many("a")}`, `+${many("b")}`)).toContain(many("b"));
});

test("a page keeps to its room, says what it cut, and a lockfile does not crowd out the source", async () => {
  using user = new User();
  await user.initRepository();
  const many = Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`z/${index}`, "x\n"]));
  await user.commit({ "Cargo.lock": "locked\n".repeat(700), large: "<\n".repeat(5000), source: "mine\n".repeat(600) });
  await user.commit(many);
  const of = { repository: { git: new Git(user.project) }, record: { baseline: { commit: "HEAD~2" } } };
  const entry = (...range: string[]) => {
    const selections = [{ of, range, pathspecs: [], prefix: "" }];
    const work = { selections, diffCommand: ["see"], applyCommand: [], applyLabel: "" };
    return { title: "", facts: [], notes: [], answer: "\u202e".repeat(9000), work };
  };
  const entries = [entry("HEAD~2", "HEAD~"), entry("HEAD~", "HEAD")];
  const page = await renderPage({ title: "", entries }, 140_000);
  expect(page.length - page.indexOf("<main>")).toBeLessThan(140_000);
  expect(page).toMatch(/Cut short: these are the first \d+ of 9000 characters/);
  expect(page).toMatch(/the lines of 2 files.*see -- large.*data-new="600">mine.*see -- Cargo.lock.*\d+ more files/s);
});
