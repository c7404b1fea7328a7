// All that a sandbox knows about the program that it runs.

import type { ImageRecipe } from "../engine/images.ts";
import { PatchlabError } from "../support/errors.ts";
import type { Fingerprint } from "../support/fingerprints.ts";
import type { Runner } from "../support/runner.ts";
import type { ToolSession } from "./session.ts";
import type { Allowance, Transcript } from "./turn.ts";

export interface Tool {
  readonly name: string;
  readonly version: string;
  readonly capabilities: Capabilities;
  readonly defaultBaseImage: string;
  /** The project's language does not choose the base. */
  readonly needsOwnBaseImage?: boolean;
  readonly image: ImageRecipe;
  /** A Bun executable in the image, for the tunnel. Without one, patchlab brings its own. */
  readonly bunExecutable?: string;
  /** Where the paths in the tar of `saveState` start, if not at the home folder. */
  readonly stateRoot?: string;
  /** It asks these by itself, for nothing that it needs, and cannot be told not to. Their refusal is not announced. */
  readonly needlessHosts?: readonly string[];
  /** Refuses a new sandbox in which the tool could not work. Nothing has been made yet. */
  preflight?(intent: Intent): Promise<void>;
  /** Reads what the tool needs from the host. Nothing has entered the container yet. */
  prepare(request: PrepareRequest): Promise<ToolSession>;
  /** Writes the tool's conversations, free of credentials, as a tar that a rebuilt container gets back. */
  saveState(container: Runner, request: SaveRequest): Promise<Conversation | undefined>;
  /** What has happened in its conversations since a time. It is called beside the running TUI, and at its end. */
  readTranscript?(container: Runner, since: Date): Promise<Transcript>;
  /** Carries logins that the sandbox has renewed back to the host. */
  returnLogins?(container: Runner, stagingFolder: string): Promise<void>;
}

/** Code outside an adapter asks what a tool can do, and never which tool it is. */
export interface Capabilities {
  /** It can run unattended. */
  readonly takesPrompt: boolean;
  /** Its prompt is words for a model, and not a script, so it can be told why a check failed. */
  readonly takesProse: boolean;
  /** It takes a model and an agent from patchlab. */
  readonly choosesModel: boolean;
  /** It reports what each request spends, and keeps to an allowance. */
  readonly reportsUsage: boolean;
  /** Its sessions can send their model requests through the proxy, which then counts them. */
  readonly canBeMetered?: boolean;
}

export interface PrepareRequest {
  readonly launch: Launch;
  /** With `host`, nothing that the session delivers may hold a credential. */
  readonly keys: "copy" | "host";
  readonly conversation?: Conversation;
  readonly project: Project;
  /** A private folder on the host, for the tool's staged logins. */
  readonly stagingFolder: string;
  /** No earlier session has left anything in the container. */
  readonly isContainerNew: boolean;
  /** What a TUI's agent should know, such as of a failed set-up, which runs after `prepare`. A run has it in its prompt. */
  note?(): string | undefined;
  /** For a login that must be copied in although it renews itself. Returns the id of another sandbox that is at work with it. */
  borrowLogin?(login: string): Promise<string | undefined>;
}

/** The chosen model cannot be used, though another may be. A run goes on to its next candidate. */
export class ModelUnavailableError extends PatchlabError {}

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
  /** The most that an unattended run may spend. */
  readonly allowance?: Allowance;
}

/** For a container that is made ready, but in which no agent starts. */
export const NO_LAUNCH: Launch = { mode: "none", passthrough: [] };

/** What is known of a new sandbox's first session before its snapshot is taken. */
export interface Intent {
  readonly launch: Launch;
  /** On the host, from the repository's root down to the agent's working folder. */
  readonly folders: readonly string[];
}

/** The repository that the agent starts in. Its files are not trusted. */
export interface Project {
  readonly hostRoot: string;
  readonly containerRoot: string;
  /** The agent's working folder, from the root. */
  readonly folder: string;
  /** What to tell the user when one of these files is broken. */
  readonly repairAdvice: string;
  /** The sandbox's version of the files at or under `paths` that match. */
  readFiles(paths: readonly string[], pattern: RegExp): Promise<Map<string, string>>;
}

export interface SaveRequest {
  readonly tarPath: string;
  /** The conversation to report is the latest one that was used since this time. */
  readonly since: Date;
  readonly fingerprints: readonly Fingerprint[];
}
