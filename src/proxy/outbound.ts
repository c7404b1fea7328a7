// Connections from the host to the world, directly or through the host's own proxy.
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import tls from "node:tls";
import { certificateBundle } from "../support/certificates.ts";
import type { Environment } from "../support/process.ts";
import { upstreamProxy } from "./host-settings.ts";
import { endpointOf, formatHostRule } from "./hosts.ts";
import type { Endpoint } from "./relay.ts";

const CONNECT_TIMEOUT_MS = 15_000;

/** `addresses`, where given, are the ones that were checked: the name is not resolved a second time. */
export class Outbound {
  private readonly ca?: string;

  constructor(private readonly env: Environment) {
    this.ca = certificateBundle(env);
  }

  async connect(target: Endpoint, addresses?: readonly string[]): Promise<net.Socket> {
    const proxy = upstreamProxy(this.env, "https", target);
    if (!proxy) return dial(target, addresses);
    const path = formatHostRule(target);
    const request = send(await this.dialProxy(proxy), "CONNECT", path, { host: path, ...credentialsFor(proxy) });
    const [{ statusCode }, socket, head] = await once(request.end(), "connect");
    if (statusCode === 200) {
      if (head.length > 0) socket.unshift(head);
      return socket;
    }
    socket.destroy();
    throw new Error(`the host's own proxy answered ${statusCode}`);
  }

  /** Starts one request. Redirects are not followed. */
  async request(
    url: URL,
    method: string,
    headers: http.OutgoingHttpHeaders,
    addresses?: readonly string[],
  ): Promise<http.ClientRequest> {
    const target = endpointOf(url);
    const path = url.pathname + url.search;
    const addressed = { ...headers, host: url.host };
    if (url.protocol === "https:")
      return send(await this.secure(await this.connect(target, addresses), target), method, path, addressed);
    const proxy = upstreamProxy(this.env, "http", target);
    if (!proxy) return send(await dial(target, addresses), method, path, addressed);
    return send(await this.dialProxy(proxy), method, url.origin + path, { ...addressed, ...credentialsFor(proxy) });
  }

  private async dialProxy(proxy: URL): Promise<net.Socket> {
    const socket = await dial(endpointOf(proxy));
    return proxy.protocol === "https:" ? this.secure(socket, endpointOf(proxy)) : socket;
  }

  private secure(socket: net.Socket, { host }: Endpoint): Promise<net.Socket> {
    const servername = net.isIP(host) ? undefined : host;
    return ready(tls.connect({ socket, host, servername, ca: this.ca, rejectUnauthorized: true }), "secureConnect");
  }
}

export function dial({ host, port }: Endpoint, addresses?: readonly string[]): Promise<net.Socket> {
  const known = addresses?.map((address) => ({ address, family: net.isIP(address) }));
  const lookup: net.LookupFunction | undefined = known && ((_name, _options, found) => found(null, known));
  return ready(
    net.connect({ host, port, lookup, autoSelectFamily: true, allowHalfOpen: true, noDelay: true }),
    "connect",
  );
}

async function ready(socket: net.Socket, event: string): Promise<net.Socket> {
  socket.on("error", () => socket.destroy());
  const timer = setTimeout(() => socket.destroy(new Error("no answer")), CONNECT_TIMEOUT_MS);
  await once(socket, event).finally(() => clearTimeout(timer));
  return socket;
}

function send(socket: net.Socket, method: string, path: string, headers: http.OutgoingHttpHeaders): http.ClientRequest {
  return http.request({ method, path, headers, createConnection: () => socket });
}

function credentialsFor({ username, password }: URL): http.OutgoingHttpHeaders {
  const pair = Buffer.from(decodeURIComponent(`${username}:${password}`));
  return username ? { "proxy-authorization": `Basic ${pair.toString("base64")}` } : {};
}
