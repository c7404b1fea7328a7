import { readVariables } from "./authentication.ts";
import type { Setup } from "./setup.ts";
import type { Tool } from "./tool.ts";

/** The same tool, whose sessions also get these variables of the host. They count as credentials. */
export function withHostVariables(tool: Tool, wanted: readonly string[]): Tool {
  if (wanted.length === 0) return tool;
  return {
    ...tool,
    async prepare(request): Promise<Setup> {
      const setup = await tool.prepare(request);
      const { environment, secrets } = readVariables(wanted);
      return {
        ...setup,
        credentials: [...setup.credentials, ...secrets],
        async delivery(route) {
          const delivery = await setup.delivery(route);
          return { ...delivery, environment: { ...environment, ...delivery.environment } };
        },
      };
    },
  };
}
