import { loadTool } from "../adapters/registry.ts";
import { type Forwarding, forwardPort, type PortPair } from "../proxy/forward.ts";
import { installRuntime } from "../proxy/tunnel/runtime.ts";
import { askTool } from "./provision/inject.ts";
import { enterSandbox } from "./resume.ts";
import type { Sandbox } from "./state/sandbox.ts";

export async function forwardFromSandbox(sandbox: Sandbox, ports: PortPair): Promise<Forwarding> {
  await enterSandbox(sandbox);
  const setup = await askTool(sandbox, await loadTool(sandbox.record.tool), { mode: "none", passthrough: [] });
  return forwardPort(sandbox.container, setup.bunExecutable ?? (await installRuntime(sandbox.container)), ports);
}
