import { expect, test } from "bun:test";
import { SandboxUser } from "../helpers/sandbox.ts";

const COMMANDS = {
  greet: "echo hello >greeting; git commit -qam Greet; echo agent >notes; git add notes; git commit -qm Note",
  resolve: "sed -i '/^[<=>]\\{7\\}/d' greeting",
};

test("a review in rounds: update into a conflict, fork, undo in the one, and have the other resolve it", async () => {
  const script = ({ prompt, toolResults }) => {
    const command = Object.entries(COMMANDS).find(([word]) => prompt.replace(/^"/, "").startsWith(word))?.[1];
    return command && toolResults.length === 0 ? { shell: command } : { text: "Done" };
  };
  await using user = await SandboxUser.start(2, script, { greeting: "hi\n" });
  expect((await user.create("--name", "first", "-p", "greet")).exitCode).toBe(0);
  await user.commit({ greeting: "good day\n" }, "Be polite");
  expect((await user.patchlab("update")).exitCode).toBe(1);

  await user.succeed("fork", "--name", "second");
  await user.succeed("stop", "first");
  await user.succeed("undo", "first");
  expect(await user.succeed("exec", "first", "--", "sh", "-c", "ls; cat greeting")).toBe("greeting\ngood day");
  const { conversation } = await user.inspect("first");
  await user.succeed("destroy", "first");

  await user.succeed("resume", "-p", "resolve it");
  expect(user.model.requests.at(-1)?.prompt).toContain("conflicts with the user's later changes in: greeting");
  expect((await user.inspect()).conversation.id).toBe(conversation.id);
  expect(await user.succeed("diff", "--last", "--stat")).toContain("greeting | 3 ---");
  await user.succeed("diff", "--last", "--html", "../page.html");
  expect(user.read("../page.html")).toMatch(/Only session.*<code>greeting<\/code>.*class="removed"/s);
  await user.succeed("apply");
  expect([user.read("greeting"), await user.git("log", "--format=%s")]).toEqual([
    "hello\ngood day\n",
    "Greet\nNote\nBe polite\nStart",
  ]);
});
