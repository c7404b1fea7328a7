// Carries requests to one model server, and swaps the sandbox's placeholders for the real keys on the way.
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { type Exchange, pass, refuse, streamReply } from "./exchange.ts";
import type { ModelRoute, SwappedKey } from "./files.ts";
import { isModelPath } from "./model-paths.ts";
import type { Outbound } from "./outbound.ts";
import { endToEnd } from "./tunnel/channel.ts";

const LARGEST_ERROR_BYTES = 1024 ** 2;

export async function serveModel(exchange: Exchange, route: ModelRoute, outbound: Outbound): Promise<void> {
  const { method, target } = exchange;
  // Joined as text: resolving `//other.example` against the origin would leave it.
  const url = target.startsWith("/") ? URL.parse(route.origin + target) : null;
  if (!url || ["CONNECT", "TRACE"].includes(method)) return refuse(exchange, 400, `this leads only to ${route.origin}`);
  if (route.onlyModelPaths && !isModelPath(method, url.pathname, route.basePaths))
    return refuse(exchange, 403, `a locked sandbox may only run and list models, not ${method} ${url.pathname}`);

  // Uncompressed, so that a key in an error can be found.
  const headers = { ...withKeys(exchange.headers, route.keys), "accept-encoding": "identity" };
  const reply = await pass(exchange, await outbound.request(url, method, headers));
  const hide = (text: string): string =>
    route.keys.reduce((rest, key) => rest.replaceAll(key.value, key.placeholder), text);
  const replyHeaders = mapHeaders(reply.headers, hide);
  if (Number(reply.statusCode) < 300) return streamReply(exchange, reply, replyHeaders);

  // Some servers quote the key that they reject.
  const body = hide(await readError(reply));
  const { "content-length": _, ...rest } = endToEnd(replyHeaders);
  exchange.stream.respond({ ...rest, ":status": reply.statusCode });
  if (exchange.stream.writable) exchange.stream.end(body, "latin1");
}

/** Only in the headers that carry a key: a server may echo any other. */
function withKeys(headers: IncomingHttpHeaders, keys: readonly SwappedKey[]): IncomingHttpHeaders {
  return mapHeaders(headers, (text, name) =>
    keys
      .filter((key) => key.headers.includes(name))
      .reduce((rest, { placeholder, value }) => rest.replace(placeholder, () => value), text),
  );
}

function mapHeaders(headers: IncomingHttpHeaders, change: (text: string, name: string) => string): IncomingHttpHeaders {
  return Object.fromEntries(
    Object.entries(headers).map(([name, value = ""]) => [
      name,
      Array.isArray(value) ? value.map((text) => change(text, name)) : change(value, name),
    ]),
  );
}

async function readError(reply: IncomingMessage): Promise<string> {
  let text = "";
  for await (const chunk of reply.setEncoding("latin1")) {
    text += chunk;
    if (text.length > LARGEST_ERROR_BYTES) throw new Error(`an error ${reply.statusCode} of over 1 MiB`);
  }
  return text;
}
