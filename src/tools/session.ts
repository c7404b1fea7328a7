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
  /** No earlier session has left anything in the container. */
  readonly isContainerNew: boolean;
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
export type AddressOf = (port: number) => string | undefined;

/** A server that the tool's models run on. */
export interface ModelServer {
  readonly origin: string;
  /** The paths of its base URLs. */
  readonly basePaths: readonly string[];
  /** Set when it is one of the `hostPorts`. */
  readonly port?: number;
  /** Each takes the place of its placeholder in these headers, on the way to this server alone. */
  readonly keys: readonly {
    readonly placeholder: string;
    readonly value: string;
    readonly headers: readonly string[];
  }[];
}

/** What a tool must know of a sandbox's network, beyond the route to host ports. */
export interface NetworkView {
  readonly isLocked: boolean;
  /** The origin that stands in for a model server's inside. Nothing when it is reached under its own name. */
  standIn(origin: string): string | undefined;
}

export interface Delivery {
  /** By path from the container's home. */
  readonly files: FileSet;
  /** Folders that are emptied first. */
  readonly replaces: readonly string[];
  readonly environment: Readonly<Record<string, string>>;
}

export interface ToolSession {
  readonly hostPorts: readonly HostPort[];
  /** Whether host ports need the proxy, or are reached directly. */
  readonly usesProxy: boolean;
  readonly credentials: readonly string[];
  /** For `--keys host`: the same set-up with no credential in it, and the names of those that it would have had. */
  withoutCredentials(): { setup: ToolSession; leftOut: string[] };
  readonly modelServers?: readonly ModelServer[];
  /** Other URLs of the user's own configuration, whose hosts a locked sandbox may reach. */
  readonly ownUrls?: readonly string[];
  /** A Bun executable in the image, for the tunnel. Without one, patchlab brings its own. */
  readonly bunExecutable?: string;
  delivery(route: AddressOf, reach?: NetworkView): Promise<Delivery>;
  /** Completes the set-up inside. Throws when the chosen model cannot work, and warns of what else will not. */
  activate(sandbox: Runner, route: AddressOf, reach?: NetworkView): Promise<void>;
  interactiveCommand(sandbox: Runner): Promise<string[]>;
  /** Yields the events of one turn, ending with `exit`. */
  turn(sandbox: Runner, request: TurnRequest): AsyncIterable<TurnEvent>;
}
