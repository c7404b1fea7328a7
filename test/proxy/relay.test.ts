import { expect, test } from "bun:test";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { findBridge, isReachableDuring } from "../../src/proxy/bridge.ts";
import { startRelay } from "../../src/proxy/relay.ts";
import type { Runner } from "../../src/support/runner.ts";
import { eventually } from "../helpers/terminal.ts";

const host = "127.0.0.1";
const MEGABYTE = Buffer.from(crypto.getRandomValues(new Uint8Array(1 << 16)).buffer)
  .toString("hex")
  .repeat(8);

async function relayTo(serve: (socket: Socket) => void, admits = true) {
  const server = createServer({ allowHalfOpen: true }, (socket) => serve(socket.on("error", () => {})));
  await once(server.listen(0, host), "listening");
  const relay = startRelay({ host, port: 0 }, { host, port: (server.address() as AddressInfo).port }, () => admits);
  return {
    server,
    connect: () => connect({ host, port: relay.port, allowHalfOpen: true }).on("error", () => {}),
    [Symbol.dispose]() {
      relay.stop(true);
      server.close();
    },
  };
}

function readAll(socket: Socket) {
  const chunks: Buffer[] = [];
  socket.on("data", (chunk: Buffer) => chunks.push(chunk)).resume();
  return new Promise<string>((resolve) => {
    for (const event of ["end", "close"]) socket.on(event, () => resolve(Buffer.concat(chunks).toString()));
  });
}

function sendEndlessly(socket: Socket) {
  socket.write(MEGABYTE, (error) => error || socket.destroyed || sendEndlessly(socket));
}

test("a large request arrives whole, and the reply that follows its end comes back whole", async () => {
  using relay = await relayTo(async (socket) => socket.end(await readAll(socket)));
  const client = relay.connect();
  client.end(MEGABYTE.repeat(30));
  expect(Bun.hash(await readAll(client))).toBe(Bun.hash(MEGABYTE.repeat(30)));
});

test("a stalled reader holds the server back, and loses nothing", async () => {
  let sent = 0;
  using relay = await relayTo(async (socket) => {
    for (; sent < 200; sent++) if (!socket.write(MEGABYTE)) await once(socket, "drain");
    socket.end();
  });
  const client = relay.connect().pause();
  let seen = -1;
  await eventually(async () => {
    seen = sent;
    await Bun.sleep(200);
    return seen === sent && sent > 0;
  });
  expect(sent).toBeLessThan(100);
  expect((await readAll(client)).length).toBe(200 * MEGABYTE.length);
});

test("aborted and finished connections leave no descriptor behind", async () => {
  using download = await relayTo(sendEndlessly);
  using echo = await relayTo((socket) => socket.pipe(socket));
  const descriptors = () => readdirSync("/dev/fd").length;
  const before = descriptors();
  for (let round = 0; round < 40; round++) {
    const client = download.connect();
    await once(client, "data");
    client.pause();
    // Every other client leaves while the relay holds a backlog for it.
    if (round % 2) await Bun.sleep(20);
    client.destroy();
    expect(await readAll(echo.connect().end("ping"))).toBe("ping");
  }
  await eventually(
    () => descriptors() <= before,
    () => `${descriptors() - before} descriptors to close`,
    10_000,
  );
});

test("a client that is not admitted never reaches the server", async () => {
  let connections = 0;
  using relay = await relayTo((socket) => socket.end(String(++connections)), false);
  expect([await readAll(relay.connect()), connections]).toEqual(["", 0]);
});

test("a server that is down closes the client's connection", async () => {
  using relay = await relayTo(() => {});
  await once(relay.server.close(), "close");
  expect(await readAll(relay.connect().end("hello"))).toBe("");
});

test("the bridge is used only where its gateway is this machine", () => {
  const container = { gateway: "172.17.0.1", address: "172.17.0.5" };
  expect(findBridge(container, [host, "172.17.0.1"])).toMatchObject({
    bindAddress: "172.17.0.1",
    admittedAddress: "172.17.0.5",
  });
  expect(findBridge(container, [host])).toBeUndefined();
});

test("a call over the bridge counts when it arrives in pieces, and another caller's does not", async () => {
  const arrives = (piecesFor: (path: string) => string[]) => {
    const start = async (argv: string[]) => {
      const { port, pathname } = new URL(argv.find((word) => word.startsWith("git://")) ?? "");
      const socket = connect({ host, port: Number(port), noDelay: true }).on("error", () => {});
      const closed = once(socket.resume(), "close");
      for (const piece of piecesFor(pathname)) await Bun.sleep(20).then(() => socket.write(piece));
      socket.end();
      await closed;
    };
    return isReachableDuring({ start } as unknown as Runner, host, async (runner) => void (await runner.start([])));
  };
  expect(await arrives((path) => ["0044", path.slice(0, 9), path.slice(9)])).toBe(true);
  expect(await arrives(() => ["0044", "/other"])).toBe(false);
});
