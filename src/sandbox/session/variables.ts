// The variables of `--env`.

import type { Events } from "../../support/events.ts";
import { secretsInVariables } from "../../support/secrets.ts";
import type { ToolSession } from "../../tools/session.ts";
import type { SandboxRecord } from "../state/record.ts";

/** One without a value gets the host's, anew for each session. The tool's own variables win. */
export function withVariables(session: ToolSession, given: SandboxRecord["variables"], events: Events): ToolSession {
  const environment = resolveVariables(given, (name) =>
    events.warn(`${name} is not set, so the sandbox goes without it`),
  );
  return {
    ...session,
    credentials: [...session.credentials, ...secretsInVariables(environment)],
    async delivery(network) {
      const delivery = await session.delivery(network);
      return { ...delivery, environment: { ...environment, ...delivery.environment } };
    },
  };
}

export function resolveVariables(
  given: SandboxRecord["variables"],
  onUnset?: (name: string) => void,
): Record<string, string> {
  const entries = Object.entries(given).flatMap(([name, written]) => {
    const value = written ?? process.env[name];
    if (value === undefined) onUnset?.(name);
    return value === undefined ? [] : [[name, value]];
  });
  return Object.fromEntries(entries);
}
