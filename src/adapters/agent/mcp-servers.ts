// The addresses of the user's MCP servers.

import type { Json, JsonObject } from "../../opencode/config-splice.ts";
import type { NetworkNeeds, NetworkView } from "../../tools/network.ts";
import { mapTexts, mergeConfigs, objectAt, textAt, textsIn, valueAt } from "../shared/json.ts";
import { findLoopbackUrls, hostHeaderFor, loopbackPortOf, routeLoopbackUrls } from "../shared/urls.ts";

export function mcpNeeds(servers: JsonObject): Pick<NetworkNeeds, "hostPorts" | "ownUrls"> {
  const enabled = Object.values(servers).filter((server) => valueAt(server, "enabled") !== false);
  const urls = enabled.flatMap((server) => urlOf(server) ?? []);
  return {
    hostPorts: [...textsIn(enabled)].flatMap(({ text }) => findLoopbackUrls(text)),
    ownUrls: urls.filter((url) => URL.canParse(url) && loopbackPortOf(url) === undefined),
  };
}

export function routeMcpServers(servers: JsonObject, headersKey: string, network: NetworkView): JsonObject {
  const route = (server: Json): JsonObject => {
    const Host = hostHeaderFor({ url: urlOf(server) ?? "", headers: objectAt(server, headersKey) }, network);
    const routed = objectAt(mapTexts(server, (text) => routeLoopbackUrls(text, network)));
    return Host ? mergeConfigs([routed, { [headersKey]: { Host } }]) : routed;
  };
  return Object.fromEntries(Object.entries(servers).map(([name, server]) => [name, route(server)]));
}

function urlOf(server: Json): string | undefined {
  return textAt(server, "httpUrl") ?? textAt(server, "url");
}
