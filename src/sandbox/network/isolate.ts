// Where the network is cut.

import type { Container, ContainerState, Waiting } from "../../engine/container.ts";
import { PatchlabError } from "../../support/errors.ts";
import type { NetworkRecord } from "../state/record.ts";

declare const isolated: unique symbol;

/** Only `isolateNetwork` makes one, and credentials enter no container without it. */
export type IsolatedState = ContainerState & { readonly [isolated]: true };

/** A locked sandbox is left with its own loopback, and the routes that the proxy opens there. */
export async function isolateNetwork(
  container: Container,
  { mode }: NetworkRecord,
  waiting: Waiting,
  known?: ContainerState,
): Promise<IsolatedState> {
  if (mode === "locked") await container.isolateNetwork(waiting);
  const state = known ?? (await container.state());
  if (state) return state as IsolatedState;
  throw new PatchlabError(`The container ${container.name} vanished as it started`);
}
