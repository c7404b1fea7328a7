import { afterAll, beforeAll, expect, test } from "bun:test";
import { SandboxUser } from "../helpers/sandbox.ts";
import { Terminal } from "../helpers/terminal.ts";

let user: SandboxUser;
let id: string;

beforeAll(async () => {
  user = await SandboxUser.start(1);
  id = await user.idle();
  await user.must(["patchlab", "sync", "--profile", "cheap:scripted/main"]);
  // Without this folder, fish starts by reading every manual page.
  user.writeHome({ ".local/share/fish/generated_completions/none": "" });
});

afterAll(() => user[Symbol.asyncDispose]());

test.each([
  ["bash", "bash --norc", 'eval "$(patchlab completion bash)"'],
  ["zsh", "zsh -f", 'eval "$(patchlab completion zsh)"'],
  ["fish", "fish", "set fish_autosuggestion_enabled 0; patchlab completion fish | source"],
])("Tab in %s completes commands, flags, sandbox ids, profiles and files", async (_shell, start, setup) => {
  await using terminal = await Terminal.open(user);
  await terminal.enter(`exec ${start}`);
  await terminal.enter(`${setup}; echo ready | tr a-z A-Z`);
  await terminal.waitFor("READY");
  for (const [typed, completed] of [
    ["insp", "inspect"],
    ["diff ", `diff ${id}`],
    ['resume -p "two words" ', `resume -p "two words" ${id}`],
    ["create --profile ch", "create --profile cheap"],
    ["profile show ch", "profile show cheap"],
    ["apply --merge=sq", "apply --merge=squash"],
    ["create --context READM", "create --context README.md"],
  ]) {
    await terminal.type(`patchlab ${typed}`);
    await terminal.press("Tab");
    expect(await terminal.waitFor(`patchlab ${completed}`)).not.toContain("error");
    await terminal.press("C-u");
  }
});
