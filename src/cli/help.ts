import { type CommandDef, renderUsage } from "citty";
import type { Command } from "./command.ts";
import { usesColour } from "./output/log.ts";
import { aliasesOf, COMMON_FLAGS } from "./parse.ts";

/** `path` is the words that name the command, such as `["patchlab", "create"]`. */
export async function renderHelp(path: readonly string[], command: Command): Promise<string> {
  const subCommands = Object.entries(command.subCommands ?? {}).map(([name, load]) => [
    name,
    async (): Promise<CommandDef> => ({ meta: await load() }),
  ]);
  const args = Object.entries({ ...command.args, ...COMMON_FLAGS }).map(([name, parameter]) => [
    name,
    // citty prints every alias with one dash.
    { required: false, ...parameter, alias: aliasesOf(parameter).filter((alias) => alias.length === 1) },
  ]);
  const usage = await renderUsage({
    meta: { name: path.join(" "), description: command.description },
    args: Object.fromEntries(args),
    subCommands: command.subCommands && Object.fromEntries(subCommands),
  });
  const examples = command.examples.map((example) => `  ${example}`).join("\n");
  const help = `${usage.trimEnd()}\n\nEXAMPLES\n\n${examples}\n`;
  return usesColour(process.stdout) ? help : Bun.stripANSI(help).replace(/ +$/gm, "");
}
