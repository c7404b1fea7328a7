import type { ToolChoice } from "../../tools/registry.ts";
import type { ToolSession } from "../../tools/session.ts";
import type { Launch, Tool } from "../../tools/tool.ts";
import type { NetworkOptions } from "../network/policy.ts";
import type { ContextFiles } from "../provision/context.ts";
import type { Sandbox } from "../state/sandbox.ts";

/** What the user asks of a session, as plain data. */
export interface SessionRequest {
  readonly launch: Launch;
  readonly network: NetworkOptions;
  readonly context: ContextFiles;
  /** The session gets the files, but not the sandbox's conversation. */
  readonly startsAfresh?: boolean;
  /** For the agent of a resumed sandbox. */
  readonly note?: string;
  /** For a resumed sandbox, which changes to it if it has another. */
  readonly tool?: ToolChoice;
}

/** A sandbox whose container has its session injected. It is claimed for that session until it is disposed of. */
export interface ReadySandbox extends Disposable {
  readonly sandbox: Sandbox;
  readonly tool: Tool;
  readonly session: ToolSession;
}
