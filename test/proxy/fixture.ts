import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import net from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Container } from "../../src/engine/container.ts";
import type { ProxyRoute } from "../../src/proxy/files.ts";
import { listeningTask, serveRoutes } from "../../src/proxy/serve-routes.ts";
import { startTunnel } from "../../src/proxy/tunnel/start.ts";
import { start, tryRun } from "../../src/support/process.ts";

/** Runs the real inner end on real pipes, on this machine instead of in a container. */
export const HERE = { start } as unknown as Container;

export async function openRoute(route: Partial<ProxyRoute>, env = {}) {
  const folder = mkdtempSync(join(tmpdir(), "route-"));
  const routes = [{ name: "route", listenPort: 0, ...route }] as ProxyRoute[];
  const tunnel = startTunnel(HERE, process.env.INNER_RUNTIME ?? process.execPath, listeningTask(routes));
  const [port = 0] = await serveRoutes(tunnel.pipes, routes, folder, env);
  return {
    folder,
    port,
    url: `http://127.0.0.1:${port}`,
    [Symbol.dispose]() {
      tunnel[Symbol.dispose]();
      rmSync(folder, { recursive: true });
    },
  };
}

/** A web server on loopback that keeps the requests it gets. */
export function webServer(
  answer = (_request: Request): Response | Promise<Response> => new Response("hello"),
  tls?: Bun.TLSOptions,
) {
  const requests: { line: string; headers: Record<string, string> }[] = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    tls,
    fetch(request) {
      requests.push({ line: `${request.method} ${new URL(request.url).pathname}`, headers: request.headers.toJSON() });
      return answer(request);
    },
  });
  return {
    port: Number(server.port),
    url: server.url.origin,
    requests,
    [Symbol.dispose]: () => void server.stop(true),
  };
}

export async function tcpServer(handle: (socket: net.Socket) => void = (socket) => socket.end()) {
  const sockets: net.Socket[] = [];
  const server = net.createServer({ allowHalfOpen: true }, (socket) => {
    sockets.push(socket.on("error", () => {}));
    handle(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    port: (server.address() as net.AddressInfo).port,
    sockets,
    [Symbol.dispose]() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

export async function curl(...args: string[]) {
  const { stdout, stderr } = await tryRun(["curl", "-sS", "--noproxy", "", "--proxy", "", ...args]);
  return `${stdout}${stderr}`.trim();
}

/** A self-signed certificate. */
export async function certificate(names = ["localhost", "models.test"]) {
  const folder = mkdtempSync(join(tmpdir(), "certificate-"));
  const [key, path] = [join(folder, "key.pem"), join(folder, "cert.pem")];
  const flags = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=localhost -addext";
  await tryRun([
    "openssl",
    ...flags.split(" "),
    `subjectAltName=${names.map((name) => `DNS:${name}`).join()}`,
    "-keyout",
    key,
    "-out",
    path,
  ]);
  return { path, tls: { key: Bun.file(key), cert: Bun.file(path) } };
}
