import type { ArgDef } from "citty";
import type { App } from "../sandbox/app.ts";

export type Parameter = ArgDef & {
  /** The flag may be repeated, or the last positional takes all words left. It yields a list. */
  readonly multiple?: boolean;
  /** The value that the flag takes when it is given none. */
  readonly bare?: string;
  /** A value counts only when joined with `=`, so that `--flag word` leaves the word alone. */
  readonly joinedOnly?: boolean;
  /** Its heading in `--help`. */
  readonly group?: string;
  /** Accepted, so that old scripts keep working, but listed nowhere. */
  readonly hidden?: boolean;
};

export type Parameters = Readonly<Record<string, Parameter>>;

export type NamedParameter = readonly [name: string, parameter: Parameter];

type Value<P extends Parameter> = P extends { type: "boolean" }
  ? boolean
  : P extends { multiple: true }
    ? string[]
    :
        | (P extends { options: readonly (infer Option)[] } ? Option : string)
        | (P extends { required: true } | { default: string } ? never : undefined);

export type Arguments<T extends Parameters> = { readonly [Name in keyof T]: Value<T[Name]> };

interface Described {
  readonly description: string;
  /** Whole command lines, shown at the end of `--help`. */
  readonly examples: readonly string[];
  readonly hidden?: boolean;
}

export interface Command<T extends Parameters = Parameters> extends Described {
  readonly args: T;
  /** The words after `--` reach `run` as they are, instead of filling positionals. */
  readonly takesTrailing?: boolean;
  readonly subCommands?: CommandTable;
  /** The subcommands as `--help` lists them, by heading. */
  readonly groups?: Readonly<Record<string, CommandTable>>;
  /** Resolves to an exit code, or to nothing for success. Left out, a subcommand is required. */
  run?(args: Arguments<T>, trailing: readonly string[], loadApp: LoadApp): Result;
}

type Result = Promise<number | undefined> | Promise<void>;

export type LoadApp = () => Promise<App>;

interface AppCommand<T extends Parameters> extends Omit<Command<T>, "run"> {
  run(args: Arguments<T>, app: App, trailing: readonly string[]): Result;
}

/** Commands load on demand, so that each pays only for its own imports. */
export type CommandTable = Readonly<Record<string, () => Promise<Command>>>;

export function command<const T extends Parameters>(definition: Command<T>): Command {
  return definition as Command;
}

/** For a command that uses an engine or a tool. The others start without loading them. */
export function appCommand<const T extends Parameters>({ run, ...definition }: AppCommand<T>): Command {
  return command<T>({
    ...definition,
    run: async (args, trailing, loadApp) => (await run(args, await loadApp(), trailing)) ?? undefined,
  });
}

export function inGroup<const T extends Parameters>(group: string, flags: T): T {
  return Object.fromEntries(Object.entries(flags).map(([name, flag]) => [name, { ...flag, group }])) as T;
}

export function listedParameters(parameters: Parameters): NamedParameter[] {
  return Object.entries(parameters).filter(([, { hidden }]) => !hidden);
}
