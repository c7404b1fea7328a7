import { styleText } from "node:util";
import { type CommandDef, renderUsage } from "citty";
import type { Command, CommandTable, NamedParameter } from "./command.ts";
import { listedParameters } from "./command.ts";
import { usesColour } from "./output/log.ts";
import { aliasesOf, COMMON_FLAGS } from "./parse.ts";

/** `path` is the words that name the command, such as `["patchlab", "create"]`. */
export async function renderHelp(path: readonly string[], command: Command): Promise<string> {
  const parameters = listedParameters({ ...command.args, ...COMMON_FLAGS });
  const flags = parameters.filter(([, { type }]) => type !== "positional");
  const positionals = parameters.filter(([, { type }]) => type === "positional");
  const commandGroups = command.groups ?? (command.subCommands ? { Commands: command.subCommands } : {});
  const flagGroups = Map.groupBy(flags, ([, { group }]) => group ?? (flags.some(hasGroup) ? "Other flags" : "Flags"));

  const sections = await Promise.all([
    section("Usage", `  ${usageLine(path.join(" "), command)}`),
    ...Object.entries(commandGroups).map(async ([title, table]) => section(title, await commandTable(table))),
    ...(positionals.length > 0 ? [section("Arguments", await parameterTable(positionals))] : []),
    ...[...flagGroups].map(async ([title, group]) => section(title, await parameterTable(group))),
    section("Examples", command.examples.map((example) => `  ${example}`).join("\n")),
  ]);
  const more = command.subCommands ? [`For a command's flags: ${path.join(" ")} COMMAND --help`] : [];
  const help = `${[command.description, ...sections, ...more].join("\n\n")}\n`;
  return usesColour(process.stdout) ? help : Bun.stripANSI(help).replace(/ +$/gm, "");
}

export function usageLine(name: string, { args, subCommands, run, takesTrailing }: Command): string {
  const parameters = listedParameters(args);
  const positionals = parameters
    .filter(([, { type }]) => type === "positional")
    .map(([word, { required, multiple }]) => {
      const shown = word.toUpperCase() + (multiple ? "…" : "");
      return required ? shown : `[${shown}]`;
    });
  return [
    name,
    ...(subCommands ? [run ? "[COMMAND]" : "COMMAND"] : positionals),
    ...(parameters.length > positionals.length ? ["[FLAGS]"] : []),
    ...(takesTrailing ? ["-- WORDS…"] : []),
  ].join(" ");
}

function hasGroup([, { group }]: NamedParameter): boolean {
  return group !== undefined;
}

function section(title: string, body: string): string {
  return `${styleText("bold", title.toUpperCase(), { validateStream: false })}\n${body}`;
}

function commandTable(table: CommandTable): Promise<string> {
  const subCommands = Object.entries(table).map(([name, load]) => [name, async () => ({ meta: await load() })]);
  return cittyTable({ subCommands: Object.fromEntries(subCommands) });
}

function parameterTable(parameters: readonly NamedParameter[]): Promise<string> {
  const args = parameters.map(([name, parameter]) => {
    // Of a switch that is on already, only the way to turn it off is worth a line.
    if (parameter.type === "boolean" && parameter.default === true)
      return [`no-${name}`, { type: "boolean", description: parameter.negativeDescription }];
    // citty prints every alias with one dash.
    return [name, { required: false, ...parameter, alias: aliasesOf(parameter).filter(({ length }) => length === 1) }];
  });
  return cittyTable({ args: Object.fromEntries(args) });
}

/** citty knows no groups, so it lays out one table at a time. Its other paragraphs are not indented. */
async function cittyTable(definition: CommandDef): Promise<string> {
  const paragraphs = (await renderUsage({ meta: { name: "" }, ...definition })).split("\n\n");
  return paragraphs.findLast((paragraph) => Bun.stripANSI(paragraph).startsWith("  "))?.trimEnd() ?? "";
}
