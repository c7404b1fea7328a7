// Where OpenCode builds a URL in ways of its own, such as by the model, no base URL in a config can stand for it.
// So it builds the request as it does on the host, and this plugin then swaps the origin for its stand-in.
import type { NetworkView } from "../../../tools/network.ts";
import type { SessionConfig } from "../session-config.ts";
import { providersIn } from "./providers.ts";

const PATH = "plugins/patchlab-stand-ins.js";

/** OpenCode 1 calls `server`, and then `setup` with no session. OpenCode 2 calls only `setup`. */
const CODE = `
function redirect(address) {
  const url = URL.parse(address);
  const standIn = url && STAND_INS[url.origin];
  return standIn && standIn + url.pathname + url.search;
}
export default {
  id: "patchlab-stand-ins",
  async server() {
    const { fetch } = globalThis;
    globalThis.fetch = Object.assign((target, options) => {
      const isRequest = target instanceof Request;
      const url = redirect(isRequest ? target.url : String(target));
      if (!url) return fetch(target, options);
      return fetch(isRequest ? new Request(url, target) : url, options);
    }, fetch);
    return {};
  },
  async setup({ session }) {
    await session?.hook("http.request", (event) => {
      const url = redirect(event.request.url);
      if (url) event.request = new Request(url, event.request);
    });
  },
};
`;

/** By its path in the global config folder. Nothing when no request needs it. */
export function standInPlugin(session: SessionConfig, network: NetworkView): Record<string, string> {
  const standIns = providersIn(session.config, session)
    .flatMap(({ keptUrls }) => keptUrls.map((url) => new URL(url).origin))
    .map((origin) => [origin, network.standIn(origin)])
    .filter(([, standIn]) => standIn);
  if (standIns.length === 0) return {};
  return { [PATH]: `const STAND_INS = ${JSON.stringify(Object.fromEntries(standIns))};${CODE}` };
}

/** Whether OpenCode is told to load no plugin. */
export function isPure({ choices, variables }: SessionConfig): boolean {
  return choices.otherFlags.includes("--pure") || /^(1|true)$/i.test(variables.OPENCODE_PURE ?? "");
}
