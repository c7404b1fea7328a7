import type { ToolSession } from "../tools/session.ts";
import type { Tool } from "../tools/tool.ts";
import { readVariables } from "./manifest/credentials.ts";

/** The same tool, whose sessions also get these variables of the host. They count as credentials. */
export function withHostVariables(tool: Tool, wanted: readonly string[]): Tool {
  if (wanted.length === 0) return tool;
  return {
    ...tool,
    async prepare(request): Promise<ToolSession> {
      const setup = await tool.prepare(request);
      const { environment, names, secrets } = readVariables(wanted);
      return {
        ...setup,
        credentials: [...setup.credentials, ...secrets],
        withoutCredentials() {
          const keyless = setup.withoutCredentials();
          return { ...keyless, leftOut: [...new Set([...keyless.leftOut, ...names])] };
        },
        async delivery(route, reach) {
          const delivery = await setup.delivery(route, reach);
          return { ...delivery, environment: { ...environment, ...delivery.environment } };
        },
      };
    },
  };
}
