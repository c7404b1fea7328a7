import { once } from "node:events";
import type { PortPair } from "../../proxy/forward.ts";
import { findSandbox } from "../../sandbox/find.ts";
import { forwardFromSandbox } from "../../sandbox/forward.ts";
import { ExitCode, PatchlabError } from "../../support/errors.ts";
import { catchInterruption } from "../../support/interruption.ts";
import { appCommand } from "../command.ts";
import { idAndValue } from "../flags/id-and-value.ts";
import { parsePort, SANDBOX_ID } from "../flags/values.ts";
import { log, print } from "../output/log.ts";

export default appCommand({
  description: "Open a sandbox's port, such as a dev server's, on this machine's loopback",
  examples: ["patchlab forward 3000", "patchlab forward 3f2a 8080:3000"],
  args: {
    id: SANDBOX_ID,
    port: { type: "positional", description: "The port in the sandbox, or HOST_PORT:PORT" },
  },
  async run(args, app) {
    const { id, value } = await idAndValue(app, args.id, args.port, "port");
    const ports = parsePorts(value);
    const sandbox = await findSandbox(app, id);
    using forwarding = await forwardFromSandbox(sandbox, ports);
    using interruption = catchInterruption();
    print(`http://127.0.0.1:${ports.hostPort}`);
    log.info(`That leads to port ${ports.port} of sandbox ${sandbox.label} until you press Ctrl-C`);
    const ending = await Promise.race([forwarding.ended, once(interruption.signal, "abort")]);
    if (typeof ending !== "string") return ExitCode.interrupted;
    throw new PatchlabError(`The tunnel to sandbox ${sandbox.label} has closed\n${ending}`.trimEnd(), {
      hints: ["If its container was stopped, run this command again"],
    });
  },
});

function parsePorts(text: string): PortPair {
  const [, first = "", second = first] = /^([^:]*)(?::(.*))?$/s.exec(text) ?? [];
  return { hostPort: parsePort("forward", first), port: parsePort("forward", second) };
}
