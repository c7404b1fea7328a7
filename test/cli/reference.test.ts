import { expect, test } from "bun:test";
import { allCommands, REFERENCE, renderReference } from "../../scripts/reference.ts";
import { renderHelp } from "../../src/cli/help.ts";
import { parseInvocation } from "../../src/cli/parse.ts";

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
