// What the host and the helper in the container say to each other.
import type { Fingerprint } from "../../../../support/fingerprints.ts";

export type Entries = Readonly<Record<string, unknown>>;

/** Where OpenCode keeps the logins to providers: in `auth.json`, or in its database. */
export type LoginStore = "file" | "database";

export interface ActivateRequest {
  readonly task: "activate";
  readonly loginStore: LoginStore;
  readonly accounts: Entries;
  readonly mcp: Entries;
  /** Programs to look for. */
  readonly commands: readonly string[];
  readonly workingFolder: string;
  readonly modelUrl?: string;
}

export interface ActivateReply {
  readonly missingCommands: readonly string[];
  /** Why the model's server cannot be reached. */
  readonly connectionFailure?: string;
}

export interface SaveRequest {
  readonly task: "save";
  readonly sinceMs: number;
  readonly fingerprints: readonly Fingerprint[];
}

export interface TranscriptRequest {
  readonly task: "transcript";
  readonly sinceMs: number;
}

export interface SelectModelRequest {
  readonly task: "select model";
  readonly conversation: string;
  readonly model: { readonly providerID: string; readonly modelID: string; readonly variant?: string };
}

export interface ReadLoginsRequest {
  readonly task: "read logins";
  readonly loginStore: LoginStore;
}

export type Request = ActivateRequest | ReadLoginsRequest | SaveRequest | SelectModelRequest | TranscriptRequest;

/** Paths from the container's home. */
export const DATA_FOLDER = ".local/share/opencode";
export const DATABASE = `${DATA_FOLDER}/opencode.db`;
export const AUTH_FILE = `${DATA_FOLDER}/auth.json`;
export const MCP_AUTH_FILE = `${DATA_FOLDER}/mcp-auth.json`;
/** Tells the host's logins from those made inside. */
export const STAGED_IDS = ".patchlab/staged-logins.json";
export const TURN_LOG = ".patchlab/turns.json";

export function stagedIds(accounts: Entries, mcp: Entries): Entries {
  return Object.fromEntries(Object.keys({ ...accounts, ...mcp }).map((id) => [id, true]));
}
