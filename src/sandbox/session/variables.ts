// The variables of `--env`.

import type { Events } from "../../support/events.ts";
import { secretsInVariables } from "../../support/secrets.ts";
import type { ToolSession } from "../../tools/session.ts";
import type { SandboxRecord } from "../state/record.ts";

/** One without a value gets the host's, anew for each session. The tool's own variables win. */
export function withVariables(session: ToolSession, given: SandboxRecord["variables"], events: Events): ToolSession {
  const environment = resolveVariables(given);
  for (const name of Object.keys(given).filter((wanted) => !Object.hasOwn(environment, wanted)))
    events.warn(`${name} is not set, so the sandbox goes without it`);
  return {
    ...session,
    credentials: [...session.credentials, ...secretsInVariables(environment)],
    async delivery(network) {
      const delivery = await session.delivery(network);
      return { ...delivery, environment: { ...environment, ...delivery.environment } };
    },
  };
}

export function resolveVariables(given: SandboxRecord["variables"]): Record<string, string> {
  const entries = Object.entries(given).map(([name, value]) => [name, value ?? process.env[name]]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
