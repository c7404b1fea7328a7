// Puts a sandbox's tool together from the settings and the other parts of patchlab.
import { posix } from "node:path";
import type { Extras } from "../opencode/sandbox/delivery.ts";
import { CONFIG_FOLDER } from "../opencode/sandbox/host-config.ts";
import { TURN_LOG } from "../opencode/sandbox/inner/protocol.ts";
import { CONTAINER_HOME } from "../opencode/sandbox/release.ts";
import { openCodeTool } from "../opencode/sandbox/tool.ts";
import { stagePack } from "../packs/staged.ts";
import { pluginFile } from "../plugins/catalogue.ts";
import type { Tool } from "../tools/tool.ts";
import { INNER_BASELINE_REF } from "../workspace/transfer.ts";
import { readConfiguration } from "./configuration.ts";

export interface ToolChoice {
  /** Left out for a new sandbox. */
  readonly version?: string;
  readonly packs: readonly string[];
}

export async function loadTool({ version, packs }: ToolChoice): Promise<Tool> {
  const settings = (await readConfiguration()).tool_configuration.opencode;
  return openCodeTool(settings, extrasFor(packs, settings.handoff), version);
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
