// What patchlab's packs and its handoff plugin add to a sandbox's OpenCode.

import { posix } from "node:path";
import type { JsonObject } from "../../../opencode/config-splice.ts";
import { stagePack } from "../../../packs/staged.ts";
import { pluginFile } from "../../../plugins/catalogue.ts";
import { INNER_BASELINE_REF } from "../../../workspace/transfer.ts";
import { CONTAINER_HOME } from "../../shared/container.ts";
import { TURN_LOG } from "../helper/inner/protocol.ts";
import type { OpenCodeSettings } from "../settings.ts";
import { CONFIG_FOLDER } from "./host-config.ts";

export interface Extras {
  /** By path in the global config folder. The user's own file of that name is kept. */
  readonly defaultFiles: Readonly<Record<string, string>>;
  /** The same, but the user's file gives way. `undefined` only removes it. */
  readonly forcedFiles: Readonly<Record<string, string | undefined>>;
  /** Top-level keys, for when the user sets none of that name. */
  readonly defaultConfig: JsonObject;
  /** Wins over all of the user's config. */
  readonly forcedConfig?: JsonObject;
  readonly environment: Readonly<Record<string, string>>;
}

export function extrasFor(packNames: readonly string[], settings: OpenCodeSettings): Extras {
  const packs = packNames.map((name) => stagePack(name, posix.join(CONTAINER_HOME, CONFIG_FOLDER)));
  const handoff = pluginFile("handoff");
  return {
    defaultFiles: Object.fromEntries(packs.flatMap(({ files }) => Object.entries(files))),
    defaultConfig: packs[0] ? { default_agent: packs[0].defaultAgent } : {},
    forcedFiles: { [handoff.path]: settings.handoff ? handoff.text : undefined },
    environment: { PATCHLAB_BASELINE: INNER_BASELINE_REF, PATCHLAB_TURN_LOG: posix.join(CONTAINER_HOME, TURN_LOG) },
  };
}
