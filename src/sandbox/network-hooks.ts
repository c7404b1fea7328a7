// The points in a sandbox's life at which its network has something to do.
import { HOST_NAME } from "../engine/container.ts";
import { runningProxy } from "../proxy/control.ts";
import type { Tool } from "../tools/tool.ts";
import type { Sandbox } from "./sandbox.ts";

export interface NetworkDescription {
  readonly forwards: readonly { readonly port: number; readonly listenPort: number }[];
}

/** Runs in each new container after set-up, before anything that the agent wrote enters it. */
export async function confineContainer(_sandbox: Sandbox): Promise<void> {}

/** Runs when a session has ended and its container is up. The sandbox's lock is held. */
export async function afterSession(_sandbox: Sandbox, _tool: Tool): Promise<void> {}

/** Keys of the JSON of `inspect` and `list`. */
export async function describeNetwork({ archive }: Sandbox): Promise<NetworkDescription> {
  const proxy = await runningProxy(archive.folder);
  return { forwards: proxy?.forwards.map(({ port, listenPort }) => ({ port, listenPort })) ?? [] };
}

/** The same for people, as rows of a label and a value. */
export function networkRows({ forwards }: NetworkDescription): string[][] {
  return forwards.map(({ port, listenPort }) => ["Host port", `${port}, as ${HOST_NAME}:${listenPort}`]);
}
