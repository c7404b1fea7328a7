// A kind of engine brings its own form of address and its own settings.

import * as v from "valibot";
import { PatchlabError } from "../support/errors.ts";
import type { Engine, EngineAddress, EngineChoice, EngineKind, Engines } from "./engine.ts";

interface KindDefinition<Address extends EngineAddress, Settings> {
  readonly name: string;
  /** It must take no other kind's address. Addresses are stored and shown, so they hold no secret. */
  readonly address: v.GenericSchema<unknown, Address>;
  /** Its block under `engine_configuration`. A missing block is read as an empty one. */
  readonly settings?: v.GenericSchema<unknown, Settings>;
  /** Without this, it is used only when the user names it. */
  isInstalled?(): boolean;
  /** The engine that the user's own commands would use. All that `open` needs of the settings goes in the address. */
  currentAddress(choice: { readonly settings: Settings; readonly runtime?: string }): Promise<Address>;
  open(address: Address): Engine;
}

export function engineKind<Address extends EngineAddress, Settings = undefined>(
  definition: KindDefinition<Address, Settings>,
): EngineKind {
  const { name, settings } = definition;
  return {
    name,
    settings,
    isInstalled: () => definition.isInstalled?.() ?? false,
    // The block has been through this kind's own schema.
    currentAddress: ({ runtime, blocks }) => definition.currentAddress({ runtime, settings: blocks[name] as Settings }),
    open(address) {
      const parsed = v.safeParse(definition.address, address);
      return parsed.success ? definition.open(parsed.output) : undefined;
    },
  };
}

/** Unless the user names a kind, the first that is installed is used. With none, the first says what is missing. */
export function createEngines(kinds: readonly [EngineKind, ...EngineKind[]]): Engines {
  const choose = ({ name }: EngineChoice): EngineKind =>
    kinds.find((kind) => (name ? kind.name === name : kind.isInstalled())) ?? kinds[0];
  // An engine remembers what it has been asked, so each is opened once.
  const opened = new Map<string, Engine>();
  return {
    kinds,
    currentAddress: (choice = { blocks: {} }) => choose(choice).currentAddress(choice),
    open: (address) => opened.getOrInsertComputed(JSON.stringify(address), () => openAt(address, kinds)),
  };
}

function openAt(address: EngineAddress, kinds: readonly EngineKind[]): Engine {
  for (const kind of kinds) {
    const engine = kind.open(address);
    if (engine) return engine;
  }
  throw new PatchlabError(`This version of patchlab does not know the engine ${JSON.stringify(address)}`, {
    hints: ["Use the version that made the sandbox, or a later one"],
  });
}
