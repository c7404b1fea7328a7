import { expect, test } from "bun:test";
import net from "node:net";
import { readRefusals, writeAllowedHosts } from "../../src/proxy/host-lists.ts";
import { certificate, curl, openRoute, tcpServer, webServer } from "./fixture.ts";

const webRoute = (ownHosts: string[] = [], env = {}) => openRoute({ kind: "web", sandbox: "3f2a", ownHosts }, env);

test("a refusal says how to allow the host, opens no connection and is counted", async () => {
  using server = await tcpServer();
  using route = await webRoute();
  const target = `127.0.0.1:${server.port}`;
  const remedy = `patchlab allow 3f2a ${target}`;
  expect(await curl("-x", route.url, target)).toContain(remedy);
  expect(await curl("-x", route.url, "-i", `https://${target}`)).toMatch(new RegExp(`403 .*${remedy}`));
  expect(await curl(route.url)).toContain("names no host");
  expect(server.sockets).toHaveLength(0);
  expect(await readRefusals(route.folder)).toMatchObject([{ host: "127.0.0.1", rule: target, count: 2 }]);
});

test("an allowed name at a private address needs that address too, and a change holds at once", async () => {
  const { path, tls } = await certificate();
  using server = webServer(undefined, tls);
  using route = await webRoute();
  const get = () => curl("-x", route.url, "--cacert", path, "-i", `https://localhost:${server.port}`);
  await writeAllowedHosts(route.folder, [`localhost:${server.port}`]);
  expect(await get()).toContain("localhost is at the private address");
  expect(server.requests).toEqual([]);
  await writeAllowedHosts(route.folder, [`localhost:${server.port}`, `127.0.0.1:${server.port}`]);
  expect(await get()).toEndWith("hello");
});

test("plain HTTP keeps its method, body and status, and cannot name another site", async () => {
  using server = webServer(async (request) => new Response(await request.text(), { status: 201 }));
  using route = await webRoute([`127.0.0.1:${server.port}`]);
  const send = (...args: string[]) => curl("-x", route.url, "-w", " %{http_code}", ...args, `${server.url}/a`);
  expect(await send("-H", "Host: other.test", "-d", "body")).toBe("body 201");
  expect(await send("-X", "DELETE", "-H", "Transfer-Encoding: chunked", "-d", "body")).toBe("body 201");
  expect(await send("--head")).toEndWith("201");
  expect(server.requests[0]).toMatchObject({ line: "POST /a", headers: { host: `127.0.0.1:${server.port}` } });
});

test("the host's own proxy carries web and model requests, with its password", async () => {
  const { path, tls } = await certificate();
  using server = webServer(undefined, tls);
  const heads: string[] = [];
  using proxy = await tcpServer((socket) =>
    socket.once("data", (head) => {
      heads.push(String(head));
      if (!String(head).startsWith("CONNECT")) return socket.end("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nplain");
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(net.connect(server.port, "127.0.0.1").on("error", () => {})).pipe(socket);
    }),
  );
  const env = { ALL_PROXY: `http://me:p%40ss@127.0.0.1:${proxy.port}`, SSL_CERT_FILE: path };
  using web = await webRoute(["models.test"], env);
  using model = await openRoute({ kind: "model", origin: "https://models.test", keys: [] }, env);
  expect(await curl("-x", web.url, "--cacert", path, "https://models.test")).toBe("hello");
  expect(await curl("-x", web.url, "http://models.test/a")).toBe("plain");
  expect(await curl(model.url)).toBe("hello");
  expect(heads.map((head) => head.split(" HTTP")[0])).toEqual([
    "CONNECT models.test:443",
    "GET http://models.test/a",
    "CONNECT models.test:443",
  ]);
  for (const head of heads) expect(head).toContain(btoa("me:p@ss"));
});

test("an open sandbox's route leads anywhere but to this machine's loopback", async () => {
  using server = await tcpServer();
  using route = await openRoute({ kind: "web", ownHosts: [], isOpen: true });
  for (const host of ["127.0.0.1", "localhost", "0.0.0.0", "[::ffff:127.0.0.1]", "2130706433"])
    expect(await curl("-x", route.url, `http://${host}:${server.port}`)).toContain("is local to");
  expect(server.sockets).toHaveLength(0);
});
