import { expect, test } from "bun:test";
import { allCommands, REFERENCE, renderReference } from "../../scripts/reference.ts";
import { dispatch } from "../../src/cli/dispatch.ts";
import { renderHelp } from "../../src/cli/help.ts";
import { parseInvocation } from "../../src/cli/parse.ts";
import root from "../../src/cli/root.ts";

const entries = await allCommands();
const visible = entries.filter(({ command }) => !command.hidden);

test("docs/commands.md is current (npm run docs writes it)", async () => {
  expect(await Bun.file(REFERENCE).text()).toBe(await renderReference());
});

test.each(visible)("$name --help has an example of that command", async ({ name, command }) => {
  const [, examples] = (await renderHelp(name.split(" "), command)).split("\nEXAMPLES\n");
  expect(examples).toContain(name);
});

test("every example is a command line that patchlab accepts", () => {
  const examples = visible.flatMap(({ command }) => command.examples).filter((line) => line.startsWith("patchlab "));
  expect(examples.length).toBeGreaterThan(visible.length);
  for (const example of examples) {
    const { name, command } = entries.findLast(({ name }) => `${example} `.startsWith(`${name} `));
    const words = example.slice(name.length).match(/"[^"]*"|'[^']*'|\S+/g) ?? [];
    const redirection = words.findIndex((word) => /^[<>|&]/.test(word));
    const argv = redirection < 0 ? words : words.slice(0, redirection);
    expect(() => parseInvocation(command, argv), example).not.toThrow();
  }
});

test("help lists every command in a group, the daily ones first, and no flag that does nothing", async () => {
  const help = await renderHelp(["patchlab"], root);
  const listed = [...help.matchAll(/^ +([a-z-]+) {4}/gm)].map(([, name]) => name).filter((name) => name[0] !== "-");
  expect(listed.slice(0, 7)).toEqual(["create", "resume", "list", "diff", "apply", "pr", "destroy"]);
  const names = visible.map(({ name }) => name.split(" ")).filter(({ length }) => length === 2);
  expect(listed.toSorted()).toEqual(names.map(([, name]) => name).sort());

  const create = await root.subCommands.create();
  const flags = await renderHelp(["patchlab", "create"], create);
  expect(flags).toMatch(/\nTASK\n +--name.*\n +-p, --prompt.*\nNETWORK AND KEYS\n +--network/s);
  expect(flags).not.toContain("--allow-dirty-tree");
  expect(parseInvocation(create, ["--allow-dirty-tree"]).args["allow-dirty-tree"]).toBe(true);
});

test.each([
  [["lsit"], "The nearest is patchlab list"],
  [["dest"], "The nearest is patchlab destroy"],
  [["rm"], "The nearest is patchlab destroy"],
  [["banana"], "See: patchlab --help"],
  [["serve-prox"], "See: patchlab --help"],
  [["create", "--promt"], "The nearest is --prompt"],
  [["create", "--banana"], "--help lists the flags"],
])("%j gets the hint: %s", async (argv, hint) => {
  await expect(dispatch(["patchlab"], root, argv)).rejects.toMatchObject({ hints: [hint] });
});
