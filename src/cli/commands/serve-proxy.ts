import { ProxyPlan } from "../../proxy/files.ts";
import { serveProxy } from "../../proxy/serve.ts";
import { parseJson } from "../../support/json.ts";
import { command } from "../command.ts";

export default command({
  description: "Relay a sandbox's connections to the host. Started by patchlab itself",
  examples: [],
  hidden: true,
  args: { archive: { type: "positional", required: true, description: "The sandbox's archive" } },
  run: async ({ archive }) => serveProxy(archive, parseJson(ProxyPlan, await Bun.stdin.text(), "The proxy's plan")),
});
