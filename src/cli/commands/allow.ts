import { isLoopback, parseHostRule } from "../../proxy/hosts.ts";
import { allowHost } from "../../sandbox/allow.ts";
import { findSandbox } from "../../sandbox/find.ts";
import { appCommand } from "../command.ts";
import { idAndValue } from "../flags/id-and-value.ts";
import { parseHost } from "../flags/network.ts";
import { SANDBOX_ID } from "../flags/values.ts";
import { log } from "../output/log.ts";

export default appCommand({
  description: "Let a locked sandbox reach one more host, at once",
  examples: ["patchlab allow 3f2a pypi.org", "patchlab allow '*.example.com'", "patchlab allow 3f2a 10.0.0.5:8443"],
  args: {
    id: SANDBOX_ID,
    host: { type: "positional", description: "HOST or *.DOMAIN, for ports 80 and 443, or either with :PORT" },
  },
  async run(args, app) {
    const { id, value } = await idAndValue(app, args.id, args.host, "host");
    const rule = parseHost("allow", value);
    const sandbox = await findSandbox(app, id);
    await allowHost(sandbox, rule);
    log.info(`Sandbox ${sandbox.label} may now reach ${rule}`);
    const { host = "", port = "PORT" } = parseHostRule(rule) ?? {};
    if (!isLoopback(host)) return;
    log.warn(`That holds only for allowed names that resolve to it. In the sandbox, ${host} is the container itself`);
    log.info(`  Open a port of this machine with: patchlab resume ${sandbox.label} --host-port ${port}`);
  },
});
