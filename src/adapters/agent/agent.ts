// A coding agent that keeps its configuration in one folder, talks to one provider, and prints JSON lines.
// `tool.ts` makes a tool of it.

import type { Platform } from "../../engine/images.ts";
import type { JsonObject } from "../../opencode/config-splice.ts";
import type { Environment } from "../../support/process.ts";
import type { Tool } from "../../tools/tool.ts";
import type { TurnEvent } from "../../tools/turn.ts";
import type { Provider } from "../shared/provider.ts";

export interface Agent {
  /** Of the tool, and of its program. */
  readonly name: string;
  readonly displayName: string;
  /** For a host that has none. */
  readonly defaultVersion: string;
  /** Where its configuration is, from the container's home. */
  readonly folder: string;
  /** What it takes along from that folder, unchanged. Never a stored login. */
  readonly copied: readonly string[];
  /** It reads `~/.agents/skills` too. */
  readonly sharesSkills: boolean;
  /** The setting that holds an MCP server's HTTP headers. */
  readonly mcpHeadersKey: string;
  /** Only its conversation's file tells a turn's model and usage. */
  readonly isTerse?: boolean;
  /** A resumed conversation must be told its model again. */
  readonly forgetsModel?: boolean;
  /** Its flags that choose a conversation or a form of output, which are ours to give. */
  readonly reservedFlags: readonly string[];
  readonly conversations: ConversationFiles;
  readonly needlessHosts?: Tool["needlessHosts"];
  /** Its program is run by Bun, at `BUN`. */
  readonly runsOnBun?: boolean;
  /** The same folder on the host. */
  hostFolder(env: Environment): string;
  install(download: Download): Promise<Installation>;
  readConfig(sources: ConfigSources): Promise<AgentConfig>;
  /** The words after the program's name. The prompt comes on stdin. */
  turnArguments(selection: Selection, files: readonly string[]): string[];
  tuiArguments(selection: Selection): string[];
  /** For the output of one turn. */
  outputReader(): OutputReader;
}

export interface Selection {
  readonly model?: string;
  readonly conversation?: string;
  /** The user's own. */
  readonly flags: readonly string[];
}

export interface Download {
  readonly version: string;
  readonly cpu: "x64" | "arm64";
  readonly libc: Platform["libc"];
  /** Returns the folder of one of the makers' packages. */
  fetch(name: string, version: string): Promise<string>;
}

/** By path in the image, from `TOOL_FOLDER`. */
export interface Installation {
  readonly entry: string;
  /** Their host paths. */
  readonly files?: Readonly<Record<string, string>>;
  /** A host folder, all of which goes in. */
  readonly folder?: string;
}

export interface ConfigSources {
  readonly env: Environment;
  /** The agent's, on the host. */
  readonly folder: string;
  /** The repository's root on the host, where there is one yet. */
  readonly projectRoot?: string;
  readonly flags: readonly string[];
  /** A file that is missing is empty, and so is every file when the user has asked to copy none. */
  read(path: string): Promise<JsonObject>;
}

/** What the agent on the host would use. */
export interface AgentConfig extends UserValues {
  /** Absent for a cloud platform, which it reaches in ways of its own. */
  readonly provider?: Provider;
  /** The one that the user's configuration chooses. */
  readonly model?: string;
  /** Set when nothing on the host may be used to sign in. */
  readonly missingLogin?: MissingLogin;
  /** What the user should know about how it signs in. */
  readonly loginNotice?: string;
  /** Parts of the configuration that would not work inside, for people. */
  readonly leftBehind: readonly string[];
  /** The file of the user's instructions, from the agent's folder. */
  readonly instructions: string;
  /** The user's flags, less those that have been dealt with. */
  readonly flags: readonly string[];
  /** The files, from the container's home, and the variables that it starts with. */
  write(inside: Inside): { files: Record<string, string>; environment: Record<string, string> };
}

export interface UserValues {
  readonly settings: JsonObject;
  /** By name. */
  readonly mcpServers: JsonObject;
  readonly variables: Readonly<Record<string, string>>;
}

export interface MissingLogin {
  readonly problem: string;
  /** How to give it a key or a token. */
  readonly advice: readonly string[];
  /** What signing in inside needs of a locked network. Empty when it cannot be done. */
  readonly signInUrls: readonly string[];
}

/** The user's values as they hold in the container: with its paths, its addresses and its placeholders. */
export interface Inside extends UserValues {
  readonly baseUrl?: string;
  /** The repository's root and the working folder. */
  readonly trustedFolders: readonly string[];
  readonly isUnattended: boolean;
}

/** What a line of an agent's output or of a conversation's file says. */
export type Fact =
  | TurnEvent
  | { readonly kind: "prompt"; readonly text: string }
  /** `conversation` is given where the file is not that conversation's own. */
  | { readonly kind: "title"; readonly text: string; readonly conversation?: string }
  /** The file is a sub-agent's. */
  | { readonly kind: "delegated" };

/** Rows are untrusted JSON. One that is not understood says nothing. */
export type RowReader = (row: unknown) => Fact[];

export interface OutputReader {
  readonly readRow: RowReader;
  /** For a line of stderr. */
  readMessage?(line: string): TurnEvent[];
}

export interface ConversationFiles {
  /** From the container's home. It is all that resuming needs. */
  readonly folder: string;
  /** Matches the paths of its conversations, from that folder. */
  readonly path: RegExp;
  /** From the container's home: a file that has their titles, where they do not. */
  readonly index?: string;
  /** For `grep -E`, to leave the bulk of a file in the container. */
  readonly wantedLines: string;
  /** For one file. */
  reader(): RowReader;
}
