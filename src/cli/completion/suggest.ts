import type { App } from "../../sandbox/app.ts";
import type { Command, NamedParameter } from "../command.ts";
import { listedParameters } from "../command.ts";
import { aliasesOf, COMMON_FLAGS } from "../parse.ts";
import { type Suggestion, suggestValues } from "./values.ts";

/** What the last of `words` could become. With no suggestion, the shell offers file names. */
export async function suggest(app: App, command: Command, words: readonly string[], path = ""): Promise<Suggestion[]> {
  const earlier = words.slice(0, -1).filter((word) => word !== "--verbose");
  const current = words.at(-1) ?? "";
  const [first, ...rest] = earlier;
  if (command.subCommands && first !== undefined) {
    const load = Object.hasOwn(command.subCommands, first) ? command.subCommands[first] : undefined;
    if (load) return suggest(app, await load(), [...rest, current], `${path} ${first}`.trim());
  }
  if (earlier.includes("--")) return [];
  return (await candidates(app, command, path, earlier, current)).filter(({ word }) => word.startsWith(current));
}

async function candidates(
  app: App,
  command: Command,
  path: string,
  earlier: string[],
  current: string,
): Promise<Suggestion[]> {
  const parameters: NamedParameter[] = listedParameters({ ...command.args, ...COMMON_FLAGS });
  const flags = parameters.filter(([, { type }]) => type !== "positional");
  const findFlag = (word = ""): NamedParameter | undefined => flags.find((flag) => spellingsOf(flag).includes(word));
  const awaitingValue = (word?: string): NamedParameter | undefined => {
    const flag = findFlag(word);
    return flag && flag[1].type !== "boolean" && !flag[1].joinedOnly ? flag : undefined;
  };

  const [, spelling, typed = ""] = /^(-[^=]+)=(.*)$/s.exec(current) ?? [];
  const joined = findFlag(spelling);
  if (joined) {
    const values = await suggestValues(app, path, ...joined, typed);
    return values.map((value) => ({ ...value, word: `${spelling}=${value.word}` }));
  }
  if (current.startsWith("-")) return flags.map(describeFlag);
  const awaiting = awaitingValue(earlier.at(-1));
  if (awaiting) return suggestValues(app, path, ...awaiting, current);
  if (command.subCommands) return earlier.length === 0 ? describeSubCommands(command) : [];

  const filled = earlier.filter((word, index) => !word.startsWith("-") && !awaitingValue(earlier[index - 1])).length;
  const positionals = parameters.filter(([, { type }]) => type === "positional");
  const positional = positionals[filled] ?? positionals.find(([, { multiple }]) => multiple);
  return positional ? suggestValues(app, path, ...positional, current) : flags.map(describeFlag);
}

function spellingsOf([name, flag]: NamedParameter): string[] {
  return [name, ...aliasesOf(flag)].map((spelling) => (spelling.length === 1 ? `-${spelling}` : `--${spelling}`));
}

function describeFlag([name, flag]: NamedParameter): Suggestion {
  return flag.type === "boolean" && flag.default === true
    ? { word: `--no-${name}`, description: flag.negativeDescription ?? "" }
    : { word: `--${name}`, description: flag.description ?? "" };
}

async function describeSubCommands({ subCommands = {} }: Command): Promise<Suggestion[]> {
  const loaded = await Promise.all(
    Object.entries(subCommands).map(async ([word, load]) => ({ word, ...(await load()) })),
  );
  return loaded.filter(({ hidden }) => !hidden).map(({ word, description }) => ({ word, description }));
}
