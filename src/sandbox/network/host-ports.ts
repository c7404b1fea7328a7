import { type Endpoint, isListening } from "../../proxy/relay.ts";
import type { Interaction } from "../../support/events.ts";
import type { HostPort } from "../../tools/network.ts";
import { ModelUnavailableError } from "../../tools/tool.ts";
import type { NetworkRecord } from "../state/record.ts";

/** Asks about the ports that only the repository names. Returns every port that is now approved. */
export async function approvePorts(
  named: readonly HostPort[],
  permits: NetworkRecord,
  { events, confirm }: Interaction,
): Promise<number[]> {
  const approved = new Set(permits.approvedPorts);
  for (const hostPort of named) {
    const { port, untrustedSource, servesModel } = hostPort;
    // A resumed conversation names its model's port again, and is then not trusted.
    if (!untrustedSource && servesModel) approved.add(port);
    const canOpen = mayBeApproved(hostPort, permits);
    if (!untrustedSource || (canOpen && approved.has(port)) || permits.hostPorts.includes(port)) continue;
    const request = `${untrustedSource} asks for port ${port} of this machine`;
    const remedy = `Allow it with --host-port ${port}`;
    if (canOpen && (await confirm?.(`${request}. Let the sandbox reach it?`))) approved.add(port);
    else if (servesModel)
      throw new ModelUnavailableError(`${request}, for the model ${servesModel}`, { hints: [remedy] });
    else events.warn(`${request}, which stays closed. ${remedy}`);
  }
  return [...approved];
}

export function portsToOpen(named: readonly HostPort[], permits: NetworkRecord): Endpoint[] {
  const allowed = named.filter(
    (one) => !one.untrustedSource || (mayBeApproved(one, permits) && permits.approvedPorts.includes(one.port)),
  );
  return [...new Set([...allowed.map(({ port }) => port), ...permits.hostPorts])]
    .sort((a, b) => a - b)
    .map((port) => ({
      port,
      host: named.find((candidate) => candidate.port === port)?.host ?? "localhost",
    }));
}

/** The agent can edit the repository, and must not turn a model's guarded port into a plain one by naming it anew. */
function mayBeApproved({ servesModel }: HostPort, { mode }: NetworkRecord): boolean {
  return mode === "open" || servesModel !== undefined;
}

/** An agent would retry in silence for over a minute. */
export async function requireModelServer(named: readonly HostPort[]): Promise<void> {
  const server = named.find(({ servesModel }) => servesModel);
  if (!server || (await isListening(server))) return;
  throw new ModelUnavailableError(
    `Nothing listens on ${server.host}:${server.port}, where ${server.servesModel} is served`,
    {
      hints: ["Start the model's server, or choose another model with --model provider/model"],
    },
  );
}
