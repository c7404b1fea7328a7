import { expect, test } from "bun:test";
import { eventually } from "../helpers/terminal.ts";
import { certificate, curl, openRoute, tcpServer, webServer } from "./fixture.ts";

const KEY = { placeholder: "stand-in", value: "sk-real-$&-key", headers: ["authorization"] };
const SIGNED = ["-H", "Authorization: Bearer stand-in"];
const modelRoute = (origin: string, onlyModelPaths = false, env = {}) =>
  openRoute({ kind: "model", origin, basePaths: ["/engine/v1"], onlyModelPaths, keys: [KEY] }, env);

test("the key goes only into its own header, and an error that quotes it does not bring it back", async () => {
  using server = webServer(({ headers }) => {
    const quoted = String(headers.get("authorization"));
    return new Response(`Bad key: ${quoted}`, { status: 401, headers: { "x-seen": quoted } });
  });
  using route = await modelRoute(server.url);
  const reply = await curl("-i", ...SIGNED, "-H", "X-Echo: stand-in", route.url);
  expect(server.requests[0]?.headers).toMatchObject({ authorization: `Bearer ${KEY.value}`, "x-echo": "stand-in" });
  expect(reply).toMatch(/401.*Bad key: Bearer stand-in$/s);
  expect(reply).not.toContain("sk-real");
});

test("neither a redirect nor an odd target takes the key to another origin", async () => {
  using other = webServer();
  using server = webServer(() => Response.redirect(other.url, 307));
  using route = await modelRoute(server.url);
  for (const target of ["/", other.url, other.url.replace("http:", ""), `@127.0.0.1:${other.port}/`])
    await curl(...SIGNED, "--request-target", target, route.url);
  expect(other.requests).toEqual([]);
  expect(await curl(...SIGNED, "--location-trusted", route.url)).toBe("hello");
  expect(other.requests[0]?.headers.authorization).toBe("Bearer stand-in");
});

test("a reply arrives piece by piece, and leaving stops the server", async () => {
  let isCancelled = false;
  const endless = new ReadableStream({
    start: (controller) => controller.enqueue("first"),
    cancel() {
      isCancelled = true;
    },
  });
  using server = webServer(() => new Response(endless));
  using route = await modelRoute(server.url);
  const client = Bun.spawn(["curl", "-sN", "--noproxy", "*", route.url]);
  expect(Buffer.from((await client.stdout.getReader().read()).value ?? []).toString()).toBe("first");
  client.kill();
  await eventually(() => isCancelled);
});

test("a reply that breaks off does not pass for a whole one", async () => {
  using server = await tcpServer((socket) =>
    socket.once("data", () => socket.end("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n")),
  );
  using route = await modelRoute(`http://127.0.0.1:${server.port}`);
  expect(await curl(route.url)).toContain("curl: (");
});

test("the key is sent only to a server that proves its name, by the host's authorities", async () => {
  const { path, tls } = await certificate();
  using server = webServer(undefined, tls);
  using untrusted = await modelRoute(`https://localhost:${server.port}`);
  using misnamed = await modelRoute(server.url, false, { NODE_EXTRA_CA_CERTS: path });
  using trusted = await modelRoute(`https://localhost:${server.port}`, false, { NODE_EXTRA_CA_CERTS: path });
  for (const { url } of [untrusted, misnamed]) expect(await curl(...SIGNED, url)).toMatch(/request failed.*cert/i);
  expect(server.requests).toEqual([]);
  expect(await curl(...SIGNED, trusted.url)).toBe("hello");
});

test("a local server offers inference and listing, and nothing else", async () => {
  using server = webServer();
  using route = await modelRoute(server.url, true);
  const offered = ["POST /engine/v1/chat/completions", "POST /api/chat", "GET /api/tags", "GET /v1/models"];
  const refused = [
    "DELETE /api/delete",
    "POST /api/pull",
    "POST /api/pull?/api/chat",
    "POST /api/chat/../pull",
    "POST /api/chat/%2e%2e/pull",
    "POST /api/pull/v1/chat/completions",
    "DELETE /v1/models",
    "POST /models/load",
  ];
  for (const [method = "", target = ""] of [...refused, ...offered].map((line) => line.split(" ")))
    await curl("-X", method, "--request-target", target, route.url);
  expect(server.requests.map(({ line }) => line)).toEqual(offered);
});
