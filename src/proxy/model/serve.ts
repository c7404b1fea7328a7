// Decides what may go to one model server, and what has to be counted on the way.

import type { Exchange } from "../exchange.ts";
import { refuse } from "../exchange.ts";
import type { ModelRoute } from "../files.ts";
import { isCapped } from "../meter/cap.ts";
import { MeterLink } from "../meter/link.ts";
import { spendingOf } from "../meter/paths.ts";
import { refuseAfterRun, refuseUncounted, serveMetered } from "../meter/serve-metered.ts";
import type { Outbound } from "../outbound.ts";
import { ModelCall } from "./call.ts";
import { isModelPath } from "./paths.ts";

/** `folder` is the sandbox's. */
export async function serveModel(
  exchange: Exchange,
  route: ModelRoute,
  outbound: Outbound,
  folder: string,
): Promise<void> {
  const { method, target, headers } = exchange;
  // Joined as text: resolving `//other.example` against the origin would leave it.
  const url = target.startsWith("/") ? URL.parse(route.origin + target) : null;
  if (!url || ["CONNECT", "TRACE"].includes(method)) return refuse(exchange, 400, `this leads only to ${route.origin}`);
  // On this status, clients go on with HTTP.
  if ("sec-websocket-key" in headers) return refuse(exchange, 426, "this carries no WebSocket");
  if (route.onlyModelPaths && !isModelPath(method, url.pathname, route.basePaths))
    return refuse(exchange, 403, `a locked sandbox may only run and list models, not ${method} ${url.pathname}`);

  const call = new ModelCall(exchange, url, route, outbound);
  const spending = route.spendsNothing ? "free" : spendingOf(exchange, url);
  using link = spending === "counted" ? await MeterLink.open(folder) : undefined;
  const hasCap = isCapped(folder);
  if (link) return await serveMetered(call, link, hasCap);
  if (hasCap && spending === "counted") return refuseAfterRun(exchange);
  if (hasCap && spending === "unknown") return refuseUncounted(exchange, `${method} ${url.pathname}`);
  await call.deliver(await call.send());
}
