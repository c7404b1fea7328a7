import { readConfiguration } from "../config/configuration.ts";
import type { Engines } from "../engine/engine.ts";
import type { Interaction } from "../support/events.ts";
import type { ToolRegistry, ToolRequest } from "../tools/registry.ts";
import type { Tool } from "../tools/tool.ts";

/** All that the domain gets from outside. `main.ts` puts the real parts together, and a test its own. */
export interface App extends Interaction {
  readonly engines: Engines;
  readonly tools: ToolRegistry;
}

/** With the user's current settings for it. */
export async function loadTool(app: App, request: ToolRequest): Promise<Tool> {
  const { tool_configuration: settings } = await readConfiguration(app.tools);
  return app.tools.load(request, settings, app);
}
