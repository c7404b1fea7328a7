import { ProxyPlan } from "../../proxy/files.ts";
import { serveProxy } from "../../proxy/serve.ts";
import { parseJson } from "../../support/json.ts";
import { appCommand } from "../command.ts";
import { print } from "../output/log.ts";

export default appCommand({
  description: "Relay a sandbox's connections to the host. Started by patchlab itself",
  examples: [],
  hidden: true,
  args: { folder: { type: "positional", required: true, description: "The sandbox's state folder" } },
  async run({ folder }, { engines }) {
    const plan = parseJson(ProxyPlan, await Bun.stdin.text(), "The proxy's plan");
    await serveProxy(engines, folder, plan, () => print("ready"));
  },
});
