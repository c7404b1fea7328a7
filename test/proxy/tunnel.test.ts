import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import net from "node:net";
import { buffer } from "node:stream/consumers";
import bun from "../../node_modules/bun/package.json";
import { forwardPort } from "../../src/proxy/forward.ts";
import { runtimePackage } from "../../src/proxy/tunnel/runtime.ts";
import { eventually } from "../helpers/terminal.ts";
import { curl, HERE, openRoute, tcpServer, webServer } from "./fixture.ts";

const connect = (port: number) => net.connect({ host: "127.0.0.1", port, allowHalfOpen: true }).on("error", () => {});
const portRoute = (port: number) => openRoute({ kind: "port", host: "127.0.0.1", port });

function flood(socket: net.Socket) {
  const pour = () => {
    while (socket.writable && socket.write(Buffer.alloc(65536)));
  };
  socket.on("drain", pour);
  pour();
}

test("connections side by side arrive byte for byte, with replies that come after a half-close", async () => {
  using server = await tcpServer((socket) => {
    const chunks: Buffer[] = [];
    socket.on("data", (chunk: Buffer) => chunks.push(chunk)).on("end", () => socket.end(Buffer.concat(chunks)));
  });
  using route = await portRoute(server.port);
  await Promise.all(
    [0, 1, 70_000, 6_000_000, ...Array(30).fill(100_000)].map(async (size) => {
      const sent = randomBytes(size);
      expect((await buffer(connect(route.port).end(sent))).equals(sent)).toBe(true);
    }),
  );
});

test("a stalled reader holds up only its own sender, and its abort reaches the server", async () => {
  using server = await tcpServer((socket) => (server.sockets.length === 1 ? flood(socket) : socket.end("second")));
  using route = await portRoute(server.port);
  const stalled = connect(route.port);
  await once(stalled, "readable");
  let sent = -1;
  await eventually(async () => {
    const earlier = sent;
    await Bun.sleep(200);
    sent = server.sockets[0]?.bytesWritten ?? 0;
    return sent === earlier || sent > 64e6;
  });
  expect(sent).toBeLessThan(64e6);
  expect(String(await buffer(connect(route.port)))).toBe("second");
  stalled.destroy();
  await eventually(() => server.sockets[0]?.destroyed);
});

test("a port where nothing listens closes the connection, and the tunnel lives on", async () => {
  const gone = await tcpServer();
  gone[Symbol.dispose]();
  using route = await portRoute(gone.port);
  for (const _ of [1, 2]) expect(await curl(route.url)).toMatch(/Empty reply|reset by peer/);
});

test("forwarding leads the other way, and names a host port that is taken", async () => {
  using server = webServer();
  const free = await tcpServer();
  const pair = { hostPort: free.port, port: server.port };
  await expect(forwardPort(HERE, process.execPath, pair)).rejects.toThrow(`Port ${free.port} of this machine is taken`);
  free[Symbol.dispose]();
  using _forwarding = await forwardPort(HERE, process.execPath, pair);
  expect(await curl(`127.0.0.1:${free.port}`)).toBe("hello");
});

test("the runtime's package fits the container, and is one that our Bun is published in", () => {
  const names = ["x86_64", "aarch64"].flatMap((cpu) => [false, true].map((isMusl) => runtimePackage(cpu, isMusl)));
  expect(names.map((name) => name.replace("@oven/bun-linux-", ""))).toEqual([
    "x64",
    "x64-musl",
    "aarch64",
    "aarch64-musl",
  ]);
  expect(Object.keys(bun.optionalDependencies)).toEqual(expect.arrayContaining(names));
  expect(() => runtimePackage("constructor", false)).toThrow("no build for constructor");
});
