// Variables of the host that a manifest or a repository asks for. They count as credentials.

import type { Events } from "../support/events.ts";
import { secretsInVariables } from "../support/secrets.ts";
import type { ToolSession } from "../tools/session.ts";
import type { Tool } from "../tools/tool.ts";

export interface HostVariables {
  readonly environment: Readonly<Record<string, string>>;
  readonly names: readonly string[];
  readonly secrets: readonly string[];
}

/** An unset variable is left out, with a warning. An empty one is passed. */
export function readVariables(wanted: readonly string[], events: Events): HostVariables {
  const entries = wanted.flatMap((name): [string, string][] => {
    const value = process.env[name];
    if (value === undefined) events.warn(`${name} is not set, so the sandbox goes without it`);
    return value === undefined ? [] : [[name, value]];
  });
  return {
    environment: Object.fromEntries(entries),
    names: entries.map(([name]) => name),
    secrets: secretsInVariables(Object.fromEntries(entries)),
  };
}

/** The same tool, whose sessions also get these variables. */
export function withHostVariables(tool: Tool, wanted: readonly string[], events: Events): Tool {
  if (wanted.length === 0) return tool;
  return {
    ...tool,
    async prepare(request): Promise<ToolSession> {
      const session = await tool.prepare(request);
      const { environment, names, secrets } = readVariables(wanted, events);
      if (request.keys === "host") return { ...session, leftOut: [...new Set([...session.leftOut, ...names])] };
      return {
        ...session,
        credentials: [...session.credentials, ...secrets],
        async delivery(network) {
          const delivery = await session.delivery(network);
          return { ...delivery, environment: { ...environment, ...delivery.environment } };
        },
      };
    },
  };
}
