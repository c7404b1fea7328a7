// Writes docs/commands.md from the command definitions.

import { join } from "node:path";
import type { Command, Parameter, Parameters } from "../src/cli/command.ts";
import { listedParameters } from "../src/cli/command.ts";
import { usageLine } from "../src/cli/help.ts";
import { aliasesOf, COMMON_FLAGS } from "../src/cli/parse.ts";
import root from "../src/cli/root.ts";
import { PROJECT } from "./build.ts";

export const REFERENCE = join(PROJECT, "docs/commands.md");

export interface Entry {
  /** The words that run the command, such as `patchlab profile list`. */
  readonly name: string;
  readonly command: Command;
}

/** Every command, hidden ones too, each before its subcommands. */
export async function allCommands(name = "patchlab", command: Command = root): Promise<Entry[]> {
  const children = Object.entries(command.subCommands ?? {});
  const below = await Promise.all(children.map(async ([word, load]) => allCommands(`${name} ${word}`, await load())));
  return [{ name, command }, ...below.flat()];
}

export async function renderReference(): Promise<string> {
  const entries = (await allCommands()).filter(({ command }) => !command.hidden);
  const contents = entries
    .filter(({ name }) => name.split(" ").length === 2)
    .map(({ name, command }) => [`[${name}](#${name.replaceAll(" ", "-")})`, prose(command.description)]);
  const blocks = [
    "# Commands",
    "`npm run docs` generates this page from the definitions that `--help` also prints.",
    table(["Command", "What it does"], contents),
    "Every command takes these flags:",
    ...parameterTable(COMMON_FLAGS),
    ...entries.flatMap(section),
  ];
  return `${blocks.join("\n\n")}\n`;
}

function section({ name, command }: Entry): string[] {
  return [
    `${name.split(" ").length > 2 ? "###" : "##"} ${name}`,
    `${prose(command.description)}.`,
    `Usage: \`${usageLine(name, command)}\``,
    ...parameterTable(command.args),
    ["```sh", ...command.examples, "```"].join("\n"),
  ];
}

function parameterTable(parameters: Parameters): string[] {
  const rows = listedParameters(parameters)
    .toSorted(([, a], [, b]) => Number(b.type === "positional") - Number(a.type === "positional"))
    .map(([name, parameter]) => parameterRow(name, parameter));
  return rows.length > 0 ? [table(["Argument", "Meaning"], rows)] : [];
}

function parameterRow(name: string, parameter: Parameter): string[] {
  if (parameter.type === "boolean" && parameter.default === true) {
    return [`\`--no-${name}\``, prose(parameter.negativeDescription)];
  }
  const fallback = parameter.default ? ` (default: \`${parameter.default}\`)` : "";
  return [`\`${synopsis(name, parameter)}\``, prose(parameter.description) + fallback];
}

function synopsis(name: string, parameter: Parameter): string {
  if (parameter.type === "positional") return name.toUpperCase();
  const spellings = [...aliasesOf(parameter), name].map((word) => (word.length === 1 ? `-${word}` : `--${word}`));
  if (parameter.type === "boolean") return spellings.join(", ");
  const value = (parameter.type === "enum" ? parameter.options?.join("|") : parameter.valueHint) ?? "VALUE";
  if (parameter.joinedOnly) return `${spellings.join(", ")}[=${value}]`;
  return `${spellings.join(", ")} ${parameter.bare === undefined ? value : `[${value}]`}`;
}

/** Padded as the formatter would pad it. */
function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  const body = rows.map((cells) => cells.map((cell) => cell.replaceAll("|", "\\|")));
  const widths = head.map((title, column) => Math.max(title.length, ...body.map((row) => row[column]?.length ?? 0)));
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`;
  return [head, widths.map((width) => "-".repeat(width)), ...body].map(line).join("\n");
}

function prose(text = ""): string {
  return text.replace(/[*<~]/g, "\\$&");
}

if (import.meta.main) {
  await Bun.write(REFERENCE, await renderReference());
  console.log("Wrote docs/commands.md");
}
