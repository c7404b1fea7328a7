// Puts a sandbox's tool together from the settings and the other parts of patchlab.

import { posix } from "node:path";
import { readConfiguration } from "../config/configuration.ts";
import { stagePack } from "../packs/staged.ts";
import { pluginFile } from "../plugins/catalogue.ts";
import type { ToolChoice } from "../sandbox/state/record.ts";
import { UsageError } from "../support/errors.ts";
import type { Tool } from "../tools/tool.ts";
import { INNER_BASELINE_REF } from "../workspace/transfer.ts";
import { withHostVariables } from "./host-variables.ts";
import { manifestTool, shellTool } from "./manifest/tool.ts";
import type { Extras } from "./opencode/config/delivery.ts";
import { CONFIG_FOLDER } from "./opencode/config/host-config.ts";
import { TURN_LOG } from "./opencode/helper/inner/protocol.ts";
import { CONTAINER_HOME } from "./opencode/install.ts";
import { openCodeTool } from "./opencode/tool.ts";

/** `version` is left out for a new sandbox. */
export async function loadTool(choice: Omit<ToolChoice, "version"> & { version?: string }): Promise<Tool> {
  const { name, version, packs, manifest, hostVariables } = choice;
  if (manifest || name === "shell") {
    if (packs.length > 0) throw new UsageError(`Packs are for the built-in OpenCode, not for the tool ${name}`);
    return withHostVariables(manifest ? manifestTool(manifest) : shellTool(), hostVariables);
  }
  const settings = (await readConfiguration()).tool_configuration.opencode;
  return withHostVariables(await openCodeTool(settings, extrasFor(packs, settings.handoff), version), hostVariables);
}

function extrasFor(packNames: readonly string[], hasHandoff: boolean): Extras {
  const packs = packNames.map((name) => stagePack(name, posix.join(CONTAINER_HOME, CONFIG_FOLDER)));
  const handoff = pluginFile("handoff");
  return {
    defaultFiles: Object.fromEntries(packs.flatMap(({ files }) => Object.entries(files))),
    defaultConfig: packs[0] ? { default_agent: packs[0].defaultAgent } : {},
    forcedFiles: { [handoff.path]: hasHandoff ? handoff.text : undefined },
    environment: { PATCHLAB_BASELINE: INNER_BASELINE_REF, PATCHLAB_TURN_LOG: posix.join(CONTAINER_HOME, TURN_LOG) },
  };
}
