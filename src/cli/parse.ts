import { type ParseArgsOptionsConfig, parseArgs } from "node:util";
import { UsageError } from "../support/errors.ts";
import { nearest } from "../support/nearest.ts";
import type { Command, Parameter, Parameters } from "./command.ts";

type Value = string | boolean | string[] | undefined;

export interface Invocation {
  readonly args: Readonly<Record<string, Value>>;
  readonly trailing: readonly string[];
}

export const COMMON_FLAGS: Parameters = {
  verbose: { type: "boolean", description: "Log every command that patchlab runs" },
  help: { type: "boolean", alias: "h", description: "Show this help" },
};

/** citty's own parser drops repeated flags and lets unknown ones pass, so its definitions are parsed here. */
export function parseInvocation(command: Command, argv: readonly string[]): Invocation {
  const parameters = { ...command.args, ...COMMON_FLAGS };
  const terminator = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const words = joinBareValues(argv.slice(0, terminator), parameters);
  const afterTerminator = argv.slice(terminator + 1);
  const { tokens } = parseArgs({ args: words, options: toOptions(parameters), strict: false, tokens: true });

  const args = defaultsOf(parameters);
  const positionals: string[] = [];
  for (const token of tokens) {
    if (token.kind === "positional") positionals.push(token.value);
    if (token.kind === "option") assignFlag(args, parameters, token, command);
  }
  if (!command.takesTrailing) positionals.push(...afterTerminator);
  if (!args.help) assignPositionals(args, parameters, positionals);
  return { args, trailing: command.takesTrailing ? afterTerminator : [] };
}

interface FlagToken {
  readonly name: string;
  readonly rawName: string;
  readonly value?: string;
  readonly inlineValue?: boolean;
}

function assignFlag(args: Record<string, Value>, parameters: Parameters, token: FlagToken, command: Command): void {
  const { rawName, value } = token;
  const negated = token.name.startsWith("no-") ? findFlag(parameters, token.name.slice(3)) : undefined;
  const found = negated?.[1].type === "boolean" ? negated : findFlag(parameters, token.name);
  if (!found) {
    const otherwise = command.takesTrailing ? "Words that are not for patchlab go after --" : "--help lists the flags";
    throw new UsageError(`Unknown flag ${rawName}`, flagHint(parameters, token.name) ?? otherwise);
  }

  const [name, flag] = found;
  if (flag.type === "boolean") {
    if (value !== undefined) throw new UsageError(`${rawName} takes no value`);
    args[name] = found !== negated;
    return;
  }
  if (value === undefined || (!token.inlineValue && looksLikeFlag(value))) {
    throw new UsageError(`${rawName} needs a value`, `Write --${name}=VALUE for a value that starts with a dash`);
  }
  checkChoice(rawName, flag, value);
  const earlier = args[name];
  args[name] = Array.isArray(earlier) ? [...earlier, value] : value;
}

function assignPositionals(args: Record<string, Value>, parameters: Parameters, values: string[]): void {
  for (const [name, parameter] of Object.entries(parameters)) {
    if (parameter.type !== "positional") continue;
    const isGiven = values.length > 0;
    if (isGiven) args[name] = parameter.multiple ? values.splice(0) : values.shift();
    if (!isGiven && parameter.required) throw new UsageError(`Missing argument ${name.toUpperCase()}`);
  }
  if (values.length > 0) throw new UsageError(`Unexpected argument ${values[0]}`);
}

function checkChoice(rawName: string, flag: Parameter, value: string): void {
  const choices = "options" in flag ? flag.options : undefined;
  if (choices && !choices.includes(value)) {
    throw new UsageError(`${rawName} must be one of ${choices.join(", ")}, but got "${value}"`);
  }
}

/** Rewrites `-p=x` and a valueless `-p` to `--prompt=…`, the one form that `parseArgs` reads as meant. */
function joinBareValues(words: readonly string[], parameters: Parameters): string[] {
  return words.map((word, index) => {
    const [, spelling, joined] = /^(?:--|-(?=\w(?:=|$)))([^=]+)(=.*)?$/s.exec(word) ?? [];
    const [name, flag] = (spelling && findFlag(parameters, spelling)) || [];
    if (!flag) return word;
    const next = words[index + 1];
    const isBare = flag.bare !== undefined && (flag.joinedOnly || next === undefined || looksLikeFlag(next));
    return `--${name}${joined ?? (isBare ? `=${flag.bare}` : "")}`;
  });
}

function flagsOf(parameters: Parameters): [string, Parameter][] {
  return Object.entries(parameters).filter(([, parameter]) => parameter.type !== "positional");
}

export function aliasesOf(flag: Parameter): string[] {
  return "alias" in flag ? [flag.alias ?? []].flat() : [];
}

function findFlag(parameters: Parameters, spelling: string): [string, Parameter] | undefined {
  return flagsOf(parameters).find(([name, flag]) => name === spelling || aliasesOf(flag).includes(spelling));
}

function flagHint(parameters: Parameters, spelling: string): string | undefined {
  const listed = flagsOf(parameters).filter(([, { hidden }]) => !hidden);
  const meant = nearest(
    spelling,
    listed.map(([name, flag]) => (flag.default === true ? `no-${name}` : name)),
  );
  return meant && `The nearest is --${meant}`;
}

function toOptions(parameters: Parameters): ParseArgsOptionsConfig {
  const options = flagsOf(parameters).map(([name, flag]) => {
    const short = aliasesOf(flag).find((alias) => alias.length === 1);
    return [name, { type: flag.type === "boolean" ? "boolean" : "string", ...(short && { short }) }];
  });
  return Object.fromEntries(options);
}

function defaultsOf(parameters: Parameters): Record<string, Value> {
  const defaultOf = (parameter: Parameter): Value =>
    parameter.multiple ? [] : (parameter.default ?? (parameter.type === "boolean" ? false : undefined));
  return Object.fromEntries(Object.entries(parameters).map(([name, parameter]) => [name, defaultOf(parameter)]));
}

/** A list item, front matter or a sentence may start with a dash too. */
function looksLikeFlag(word: string): boolean {
  return /^--?[a-z][^\s=]*(=|$)/i.test(word);
}
