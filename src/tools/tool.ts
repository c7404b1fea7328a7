// All that a sandbox knows about the agent it runs.
import type { ImageRecipe } from "../engine/images.ts";
import type { FileSet } from "../support/file-set.ts";
import type { Fingerprint } from "../support/fingerprints.ts";
import type { Runner } from "../support/runner.ts";

export interface Tool {
  readonly name: string;
  readonly version: string;
  readonly defaultBaseImage: string;
  readonly image: ImageRecipe;
  /** Reads what the tool needs from the host. Nothing has entered the container yet. */
  prepare(request: SessionRequest): Promise<Setup>;
  /** Writes the tool's conversations, free of credentials, as a tar of paths under its home. */
  saveState(container: Runner, request: SaveRequest): Promise<Conversation | undefined>;
}

export interface Conversation {
  readonly id: string;
  readonly agent?: string;
  /** `provider/model`, or `provider/model#variant`. */
  readonly model?: string;
}

/** What the user asked of a session. */
export interface Launch {
  readonly mode: "interactive" | "prompt" | "none";
  readonly passthrough: readonly string[];
  readonly agent?: string;
  readonly model?: string;
}

export interface SessionRequest {
  readonly launch: Launch;
  readonly conversation?: Conversation;
  readonly project: Project;
  /** A private folder in the archive, for the tool's staged logins. */
  readonly stagingFolder: string;
}

/** The repository that the agent starts in. Its files are not trusted. */
export interface Project {
  readonly hostRoot: string;
  readonly containerRoot: string;
  /** The agent's working folder, from the root. */
  readonly folder: string;
  /** The sandbox's version of the files at or under `paths` that match. */
  readFiles(paths: readonly string[], pattern: RegExp): Promise<Map<string, string>>;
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
  delivery(route: Route): Promise<Delivery>;
  /** Completes the set-up inside. Throws when the chosen model cannot work, and warns of what else will not. */
  activate(workplace: Runner, route: Route): Promise<void>;
  interactiveCommand(workplace: Runner): Promise<string[]>;
  /** Yields the events of one turn, ending with `exit`. */
  turn(workplace: Runner, request: TurnRequest): AsyncIterable<TurnEvent>;
}

export interface TurnRequest {
  readonly prompt: string;
  /** Container paths of files to attach. */
  readonly files: readonly string[];
  /** These three default to what the session was asked for. */
  readonly conversation?: string;
  readonly agent?: string;
  readonly model?: string;
}

export type TurnEvent =
  | { readonly kind: "conversation"; readonly id: string }
  | { readonly kind: "text"; readonly text: string }
  | { readonly kind: "action"; readonly summary: string }
  | { readonly kind: "notice"; readonly message: string }
  | { readonly kind: "error"; readonly message: string }
  /** Output that the user asked to get unchanged, in place of the answer. */
  | { readonly kind: "raw"; readonly output: string }
  | { readonly kind: "exit"; readonly code: number };

export interface SaveRequest {
  readonly tarPath: string;
  /** The conversation to report is the latest one that was used since this time. */
  readonly since: Date;
  readonly fingerprints: readonly Fingerprint[];
}
