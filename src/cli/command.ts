import type { ArgDef } from "citty";

export type Parameter = ArgDef & {
  /** The flag may be repeated, and yields a list. */
  readonly multiple?: boolean;
  /** The value that the flag takes when it is given none. */
  readonly bare?: string;
  /** A value counts only when joined with `=`, so that `--flag word` leaves the word alone. */
  readonly joinedOnly?: boolean;
};

export type Parameters = Readonly<Record<string, Parameter>>;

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
  /** Resolves to an exit code, or to nothing for success. Left out, a subcommand is required. */
  run?(args: Arguments<T>, trailing: readonly string[]): Promise<number | undefined> | Promise<void>;
}

/** Commands load on demand, so that each pays only for its own imports. */
export type CommandTable = Readonly<Record<string, () => Promise<Command>>>;

export function command<const T extends Parameters>(definition: Command<T>): Command {
  return definition as Command;
}
