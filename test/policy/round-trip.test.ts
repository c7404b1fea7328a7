import { expect, test } from "bun:test";
import fc from "fast-check";
import { LocalUser } from "../helpers/local-user.ts";

// One character for each byte, so that names need not be UTF-8.
const NOT_UTF8 = process.platform === "darwin" ? "macOS refuses those" : "\xff\xfe";
const NAMES = ["a", "b", "with space", "-dash", "new\nline", 'q"uo\\te', "\xc3\xbc", NOT_UTF8, "*", ":(x)"];
const path = fc.array(fc.constantFrom(...NAMES), { minLength: 1, maxLength: 2 }).map((parts) => parts.join("/"));
const content = fc.oneof(
  fc.uint8Array({ maxLength: 200 }).map((bytes) => Buffer.from(bytes).toString("latin1")),
  fc.constant("a\r\nb\n"),
);
const edit = fc.oneof(
  { weight: 4, arbitrary: fc.record({ kind: fc.constantFrom("100644", "100755"), path, content }) },
  fc.record({ kind: fc.constant("120000"), path, content: fc.constantFrom("a", "../outside", "/etc/passwd") }),
  fc.record({ kind: fc.constantFrom("remove", "rename", "commit"), path, content: fc.constant("") }),
);

type Files = Map<string, { kind: string; content: string }>;

const quote = (text: string) =>
  `"$(printf '${text.replace(/./gs, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`)}')"`;
const at = (name: string) => quote(`./${name}`);

/** Makes one edit in the expected files, and returns the shell lines that make it inside. */
function perform(files: Files, change: { kind: string; path: string; content: string }): string[] {
  if (change.kind === "commit") return ["git add -A", "git commit -q --allow-empty -m Step"];
  const [folder = ""] = change.path.split("/");
  const lines = [files.has(folder) ? `rm ${at(folder)}` : `rm -rf ${at(change.path)}`];
  for (const name of files.keys()) if (name === folder || `${name}/`.startsWith(`${change.path}/`)) files.delete(name);
  const [moved] = files;
  if (change.kind === "remove" || (change.kind === "rename" && !moved)) return lines;

  if (change.path.includes("/")) lines.push(`mkdir -p ${at(folder)}`);
  if (change.kind === "rename" && moved) {
    files.delete(moved[0]);
    files.set(change.path, moved[1]);
    return [...lines, `mv ${at(moved[0])} ${at(change.path)}`];
  }
  files.set(change.path, { kind: change.kind, content: change.content });
  if (change.kind === "120000") return [...lines, `ln -s ${quote(change.content)} ${at(change.path)}`];
  const bytes = Buffer.from(change.content, "latin1").toString("base64");
  return [
    ...lines,
    `echo '${bytes}' | base64 -d >${at(change.path)}`,
    `chmod ${change.kind.slice(3)} ${at(change.path)}`,
  ];
}

test.each([
  ["as they are", {}],
  ["rebuilt around a withheld file", { ".env": "SECRET" }],
])("random edits inside arrive byte for byte on the branch, with commits %s", async (_, hidden) => {
  await using user = await LocalUser.start(undefined, { a: "start", ...hidden });
  const id = await user.idle();
  const files: Files = new Map([["a", { kind: "100644", content: "start" }]]);
  const blobId = (text: string) => Bun.SHA1.hash(Buffer.from(`blob ${text.length}\0${text}`, "latin1"), "hex");

  await fc.assert(
    fc.asyncProperty(fc.array(edit, { minLength: 3, maxLength: 12 }), async (edits) => {
      await user.inside(edits.flatMap((change) => perform(files, change)).join("\n"));
      const listing = Bun.spawnSync(["git", "ls-tree", "-r", "-z", `patchlab/${id}`], { cwd: user.project }).stdout;
      const kept = Object.entries(hidden).map(([name, text]) => [name, { kind: "100644", content: text }] as const);
      const expected = [...files, ...kept].map(([name, file]) => `${file.kind} blob ${blobId(file.content)}\t${name}`);
      expect(listing.toString("latin1").split("\0").slice(0, -1).sort()).toEqual(expected.sort());
    }),
    // Each run builds on the last in the same sandbox, so a failing one cannot be shrunk.
    { seed: 7, numRuns: 12, endOnFailure: true },
  );
});
