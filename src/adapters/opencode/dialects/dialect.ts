// What differs between the major versions of OpenCode. The rest of the adapter never asks for the version.
import type { JsonObject } from "../../../opencode/config-text.ts";
import type { Runner } from "../../../support/runner.ts";
import type { LoginStore } from "../helper/inner/protocol.ts";
import type { ChosenModel } from "../models/choose.ts";
import type { Addressing } from "../providers/addressing.ts";
import type { Choices } from "../run/passthrough.ts";

export interface Dialect {
  /** Of the npm packages that hold its executables. */
  readonly packagePrefix: string;
  readonly loginStore: LoginStore;
  readonly addressing: Addressing;
  /** Whether it uses a model server at its usual port without being told to. */
  readonly findsLocalServers: boolean;
  /** Whether it writes `$schema` into the config files that it loads. */
  readonly addsSchema: boolean;
  /** The config that switches its undo data off. */
  readonly withoutUndo: JsonObject;
  /** For the global config folder, when nothing there imports a package. */
  readonly filesWithoutPackages: Readonly<Record<string, string>>;
  /** Keeps it from picking a model that the user did not. */
  holdModel(situation: ModelSituation): ModelHold;
  command(args: readonly string[]): string[];
  /** For `opencode run`. */
  modelFlags(model: ChosenModel | undefined, choices: Choices): string[];
  /** Does what it takes for the TUI to open on the selection, and returns the flags for that. */
  prepareTui(sandbox: Runner, selection: Selection): Promise<string[]>;
}

export interface ModelSituation {
  readonly model?: ChosenModel;
  readonly config: JsonObject;
  readonly hidesFreeModels: boolean;
}

export interface ModelHold {
  readonly config?: JsonObject;
  readonly environment?: Readonly<Record<string, string>>;
}

/** What a session starts on: the user's choices, or else what the conversation and the config have. */
export interface Selection {
  readonly choices: Choices;
  readonly conversation?: string;
  readonly agent?: string;
  readonly model?: ChosenModel;
}
