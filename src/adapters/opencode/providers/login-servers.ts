// The MCP servers whose logins the proxy adds, and the config that points OpenCode at their stand-ins.

import type { JsonObject } from "../../../opencode/config-splice.ts";
import { nameList } from "../../../support/text.ts";
import type { LoginServer, NetworkView } from "../../../tools/network.ts";
import { mergeConfigs, nest, objectAt } from "../../shared/json.ts";
import { loopbackPortOf } from "../../shared/urls.ts";
import { mcpServers } from "../config/layers.ts";
import type { HeldLogin, Logins } from "../credentials/logins.ts";
import { swappedAt } from "../credentials/logins.ts";
import type { SessionConfig } from "../session-config.ts";

export function findLoginServers({ logins }: SessionConfig): LoginServer[] {
  return mcpLogins(logins).map((held) => {
    const { origin } = new URL(held.url);
    // A server that streams events takes its messages at a path of its own choosing.
    return { origin, port: loopbackPortOf(origin), logins: [swappedAt(origin, held)] };
  });
}

export function loginServerLayer({ config, logins }: SessionConfig, network: NetworkView): JsonObject {
  return mergeConfigs(
    mcpServers(config).flatMap(({ path, server }) => {
      const held = mcpLogins(logins).find(({ id }) => id === path.at(-1));
      const standIn = held && network.standIn(new URL(held.url).origin);
      if (!held || !standIn) return [];
      const { pathname, search } = new URL(held.url);
      const headers = { ...objectAt(server, "headers"), Authorization: `Bearer ${held.placeholder}` };
      // An MCP entry is checked layer by layer, so it must be whole.
      return [nest(path, { ...server, url: standIn + pathname + search, oauth: false, headers })];
    }),
  );
}

function mcpLogins({ held }: Logins): HeldLogin[] {
  return held.filter(({ account }) => !account);
}

/** For a new sandbox's TUI, from which the user may sign in to a server that the host has no login for. */
export function signInAdvice({ config, logins, request }: SessionConfig): string | undefined {
  if (request.launch.mode !== "interactive" || !request.isContainerNew) return undefined;
  const signedIn = new Set([...Object.keys(logins.mcp), ...mcpLogins(logins).map(({ id }) => id)]);
  const names = mcpServers(config)
    .filter(({ server: { url, oauth, headers } }) => typeof url === "string" && oauth !== false && !headers)
    .map(({ path }) => path.at(-1) ?? "")
    .filter((name) => !signedIn.has(name));
  if (names.length === 0) return undefined;
  return `To sign in to ${nameList(names)} from inside, open the port of the link's redirect_uri: patchlab forward PORT`;
}
