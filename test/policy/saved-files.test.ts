// Files as editors and shells save them.

import { expect, test } from "bun:test";
import { foreignEncodingOf } from "../../src/support/encoding.ts";
import { LocalUser } from "../helpers/local-user.ts";

const utf16 = (text: string) => Buffer.from(text, "utf16le");
const latin1 = (text: string) => Buffer.from(text, "latin1");

test("text in another encoding is told from UTF-8 and from what is not text", () => {
  const foreign = [utf16("\ufeff日本"), utf16("Fix the parser"), utf16("Fix the parser").swap16(), latin1("caf\xe9")];
  expect(foreign.map((bytes) => foreignEncodingOf(bytes)?.slice(0, 6))).toEqual([
    "UTF-16",
    "UTF-16",
    "UTF-16",
    "Window",
  ]);
  const binary = ["\x89PNG\r\n\x1a\n\0", "\xff\xd8\xff\xe0\0\x10JFIF", "%PDF-1.7\n%\xe2\xe3\xcf\xd3\n"].map(latin1);
  const utf8 = ["", "\ufeffcafé\r\n", "日".repeat(400_000)].map((text) => Buffer.from(text));
  expect([...binary, ...utf8].filter(foreignEncodingOf)).toEqual([]);
});

test("a prompt that would be garbled is refused before anything is made", async () => {
  await using user = await LocalUser.start();
  user.write({ "task.md": latin1("Rename caf\xe9\n") });
  const results = await Promise.all([
    user.create("-p", "Read it", "--prompt-file", "task.md"),
    user.run(user.createCommand("-p"), { input: utf16("\ufeffWork") }),
  ]);
  expect(results).toMatchObject([
    { exitCode: 2, stderr: expect.stringContaining("task.md is not UTF-8 text: it looks like Windows-1252") },
    { exitCode: 2, stderr: expect.stringContaining("stdin is not UTF-8 text: it looks like UTF-16") },
  ]);
  expect(user.archives()).toEqual([]);
});

test("a patch that was damaged in saving is refused for that", async () => {
  await using user = await LocalUser.start(undefined, { a: "old\n", dos: "old\r\n" });
  const patch = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-old\n+new\n";
  const causes = {
    "saved with CRLF": patch.replaceAll("\n", "\r\n"),
    "saved as UTF-16": utf16(`\ufeff${patch}`),
    "no newline at its end": patch.trimEnd(),
    "The patch does not apply": "diff --git a/dos b/dos\n--- a/dos\n+++ b/dos\n@@ -1 +1 @@\n-other\r\n+new\r\n",
  };
  for (const [cause, content] of Object.entries(causes)) {
    user.write({ "../work.patch": content });
    const { exitCode, stderr } = await user.patchlab("apply", ".", "../work.patch");
    expect([exitCode, stderr.split("\n")[0]]).toEqual([1, expect.stringContaining(cause)]);
  }
});
