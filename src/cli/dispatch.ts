import { ExitCode, UsageError } from "../support/errors.ts";
import { nearest } from "../support/nearest.ts";
import type { Arguments, Command, LoadApp, Parameters } from "./command.ts";
import { enableVerbose } from "./output/log.ts";
import { parseInvocation } from "./parse.ts";

/** What other tools call the same thing. */
const SYNONYMS = [
  ["list", "status", "ls", "ps"],
  ["destroy", "uninstall", "delete", "remove", "rm"],
  ["create", "install", "new", "run", "start", "add"],
];

/** Finds the command that `argv` names, runs it and returns its exit code. */
export async function dispatch(
  path: readonly string[],
  command: Command,
  argv: readonly string[],
  loadApp: LoadApp = noApp,
): Promise<number> {
  const nameIndex = argv.findIndex((word) => word !== "--verbose");
  const name = argv[nameIndex];
  if (command.subCommands && name !== undefined && !name.startsWith("-")) {
    const load = Object.hasOwn(command.subCommands, name) ? command.subCommands[name] : undefined;
    if (load) return dispatch([...path, name], await load(), argv.toSpliced(nameIndex, 1), loadApp);
    if (name === "help") return dispatch(path, command, [...argv.toSpliced(nameIndex, 1), "--help"], loadApp);
    const tables = command.groups ? Object.values(command.groups) : [command.subCommands];
    const names = tables.flatMap(Object.keys);
    const synonyms = SYNONYMS.find((words) => words.includes(name));
    const suggestion = synonyms?.find((word) => names.includes(word)) ?? nearest(name, names);
    const hint = suggestion ? `The nearest is ${path.join(" ")} ${suggestion}` : `See: ${path.join(" ")} --help`;
    throw new UsageError(`Unknown command ${name}`, hint);
  }

  const { args, trailing } = parseInvocation(command, argv);
  if (args.verbose) enableVerbose();
  if (command.run && !args.help)
    return (await command.run(args as Arguments<Parameters>, trailing, loadApp)) ?? ExitCode.done;

  const { renderHelp } = await import("./help.ts");
  (args.help ? process.stdout : process.stderr).write(await renderHelp(path, command));
  return args.help ? ExitCode.done : ExitCode.usage;
}

async function noApp(): Promise<never> {
  throw new Error("This command needs an engine and tools, and none were given");
}
