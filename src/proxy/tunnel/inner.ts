// The end of the tunnel in the container. It decides nothing: the agent could replace it.
import { once } from "node:events";
import http from "node:http";
import type { ClientHttp2Session } from "node:http2";
import net from "node:net";
import {
  abort,
  acceptStreams,
  carry,
  endToEnd,
  type InnerListener,
  type InnerTask,
  joinPipes,
  openStreams,
  PORTS_HEADER,
  REASON_HEADER,
  ROUTE_HEADER,
  splice,
  TARGET_HEADER,
} from "./channel.ts";

const request: InnerTask = JSON.parse(process.argv.at(-1) ?? "");
const pipes = joinPipes(process.stdin, process.stdout);
process.stdin.on("end", () => process.exit(0));
pipes.on("error", () => process.exit(1));
pipes.on("close", () => process.exit(0));

if (request.task === "connect") connectTo(request.port);
else await listenOn(request.listeners);

function connectTo(port: number): void {
  acceptStreams(pipes, (stream) => {
    stream.respond({ ":status": 200 });
    splice(dialLoopback(port), stream);
  });
}

function dialLoopback(port: number): net.Socket {
  // A dev server may take either loopback address, whichever the container's resolver gives.
  const addresses = ["127.0.0.1", "::1"].map((address) => ({ address, family: net.isIP(address) }));
  const lookup: net.LookupFunction = (_name, _options, found) => found(null, addresses);
  return net.connect({ host: "localhost", port, lookup, autoSelectFamily: true, allowHalfOpen: true, noDelay: true });
}

async function listenOn(listeners: readonly InnerListener[]): Promise<void> {
  const session = openStreams(pipes);
  const serverFor = ({ name, speaks, to }: InnerListener): net.Server => {
    if (to) return aliasServer(to);
    return speaks === "tcp" ? byteServer(session, name) : requestServer(session, name);
  };
  const ports = await Promise.all(listeners.map((one) => listen(() => serverFor(one), one.listenPort)));
  session.request({ [PORTS_HEADER]: JSON.stringify(ports) }).resume();
}

/** The previous tunnel may hold the port for a moment longer. */
async function listen(createServer: () => net.Server, port: number, triesLeft = 10): Promise<number> {
  const server = createServer().listen(port, "127.0.0.1");
  try {
    await once(server, "listening");
    return (server.address() as net.AddressInfo).port;
  } catch (error) {
    if (port === 0) throw error;
    await Bun.sleep(100);
    return listen(createServer, triesLeft > 0 ? port : 0, triesLeft - 1);
  }
}

function aliasServer(port: number): net.Server {
  return net.createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    const target = dialLoopback(port).on("error", () => socket.destroy());
    socket.on("error", () => target.destroy());
    socket.pipe(target).pipe(socket);
  });
}

function byteServer(session: ClientHttp2Session, route: string): net.Server {
  return net.createServer({ allowHalfOpen: true, noDelay: true }, (socket) =>
    carry(session, socket, { [ROUTE_HEADER]: route }),
  );
}

function requestServer(session: ClientHttp2Session, route: string): net.Server {
  const addressed = ({ url }: http.IncomingMessage): http.OutgoingHttpHeaders => ({
    [ROUTE_HEADER]: route,
    [TARGET_HEADER]: url,
  });
  const server = http.createServer({ requestTimeout: 0 }, (incoming, response) => {
    const headers = { ...endToEnd(incoming.headers), ...addressed(incoming), ":method": incoming.method };
    const hasBody = "content-length" in incoming.headers || "transfer-encoding" in incoming.headers;
    const stream = session.request(headers, { endStream: !hasBody });
    stream.on("error", () => response.destroy());
    stream.on("close", () => {
      if (stream.rstCode || !response.headersSent) response.destroy();
    });
    stream.on("response", (reply) => {
      response.writeHead(Number(reply[":status"]), endToEnd(reply)).flushHeaders();
      stream.pipe(response);
    });
    response.on("close", () => abort(stream));
    if (hasBody) incoming.pipe(stream);
  });
  return server.on("connect", (incoming, socket, head) => {
    const stream = session.request({ ":method": "CONNECT", ":authority": "tunnel", ...addressed(incoming) });
    socket.on("error", () => abort(stream));
    stream.on("error", () => socket.destroy());
    stream.on("response", (reply) => {
      // Some clients show only the status line of a refusal, and others only its body.
      socket.write(`HTTP/1.1 ${reply[":status"]} ${reply[REASON_HEADER] ?? "OK"}\r\n\r\n`);
      if (head.length > 0) stream.write(head);
      splice(socket, stream);
    });
  });
}
