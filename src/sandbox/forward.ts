import { type Forwarding, forwardPort, type PortPair } from "../proxy/forward.ts";
import { installRuntime } from "../proxy/tunnel/runtime.ts";
import { loadTool } from "./app.ts";
import { enterSandbox } from "./exec.ts";
import type { Sandbox } from "./state/sandbox.ts";

export async function forwardFromSandbox(sandbox: Sandbox, ports: PortPair): Promise<Forwarding> {
  const { app, container, record } = sandbox;
  using stack = new DisposableStack();
  stack.use(await enterSandbox(sandbox));
  const { bunExecutable } = await loadTool(app, record.tool);
  const runtime = bunExecutable ?? (await installRuntime(container, app.events));
  const { ended } = stack.use(await forwardPort(container, runtime, ports));
  const open = stack.move();
  return { ended, [Symbol.dispose]: () => open.dispose() };
}
