// What a tool needs from the host for one session, and how it is started.
import type { FileSet } from "../support/file-set.ts";
import type { Runner } from "../support/runner.ts";
import type { Conversation, Launch, Project } from "./tool.ts";
import type { TurnEvent, TurnRequest } from "./turn.ts";

export interface SessionRequest {
  readonly launch: Launch;
  readonly conversation?: Conversation;
  readonly project: Project;
  /** A private folder in the archive, for the tool's staged logins. */
  readonly stagingFolder: string;
}

export interface HostPort {
  readonly host: string;
  readonly port: number;
  /** The file that names it, when only the repository does. */
  readonly untrustedSource?: string;
  /** The chosen model, when it is served there. */
  readonly servesModel?: string;
}

/** The `host:port` at which the container reaches a host port, or nothing when that port stays closed. */
export type Route = (port: number) => string | undefined;

export interface Delivery {
  /** By path from the container's home. */
  readonly files: FileSet;
  /** Folders that are emptied first. */
  readonly replaces: readonly string[];
  readonly environment: Readonly<Record<string, string>>;
}

export interface Setup {
  readonly hostPorts: readonly HostPort[];
  /** Whether host ports need the proxy, or are reached directly. */
  readonly usesProxy: boolean;
  readonly credentials: readonly string[];
  /** For `--keys host`: the same set-up with no credential in it, and the names of those that it would have had. */
  readonly withoutCredentials?: () => { setup: Setup; leftOut: string[] };
  delivery(route: Route): Promise<Delivery>;
  /** Completes the set-up inside. Throws when the chosen model cannot work, and warns of what else will not. */
  activate(workplace: Runner, route: Route): Promise<void>;
  interactiveCommand(workplace: Runner): Promise<string[]>;
  /** Yields the events of one turn, ending with `exit`. */
  turn(workplace: Runner, request: TurnRequest): AsyncIterable<TurnEvent>;
}
