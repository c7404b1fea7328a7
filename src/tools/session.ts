import type { FileSet } from "../support/file-set.ts";
import type { Runner } from "../support/runner.ts";
import type { NetworkNeeds, NetworkView } from "./network.ts";
import type { TurnEvent, TurnRequest } from "./turn.ts";

/** A tool, prepared on the host for one session. */
export interface ToolSession {
  readonly needs: NetworkNeeds;
  /** The credentials that the delivery holds, so that they are recognised in what comes back. */
  readonly credentials: readonly string[];
  /** The names of the credentials that stay on the host, and that the proxy cannot add. */
  readonly leftOut: readonly string[];
  delivery(network: NetworkView): Promise<Delivery>;
  /** Completes the delivery inside. Throws when the chosen model cannot work, and warns of what else will not. */
  activate(sandbox: Runner, network: NetworkView): Promise<void>;
  interactiveCommand(sandbox: Runner): Promise<string[]>;
  /** Yields the events of one turn, ending with `exit`. */
  turn(sandbox: Runner, request: TurnRequest): AsyncIterable<TurnEvent>;
}

/** Files and variables on their way into a container. */
export interface Delivery {
  /** By path from the container's home. */
  readonly files: FileSet;
  /** Folders that are emptied first. */
  readonly replaces: readonly string[];
  readonly environment: Readonly<Record<string, string>>;
}
