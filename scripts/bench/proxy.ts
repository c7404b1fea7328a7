// A container downloads from its host through the sandbox's own proxy, and through socat.

import { join } from "node:path";
import { ENGINES } from "../../src/engine/registry.ts";
import { runningProxy } from "../../src/proxy/control.ts";
import { isListening } from "../../src/proxy/relay.ts";
import { chooseEngine } from "../../src/sandbox/engine.ts";
import { BenchUser } from "./bench-user.ts";
import { TREES } from "./materials.ts";
import { type Contender, memoryRow, peakMegabytes, type Row, race } from "./measure.ts";

const MEGABYTES = 2000;
const CHUNK = new Uint8Array(1_000_000);

export async function* proxying(): AsyncIterable<Row> {
  await using user = await BenchUser.in(TREES.small);
  using loopback = serveBytes("127.0.0.1", 0);
  const flags = ["--no-interactive", `--host-port=${loopback.port}`];
  const id = await user.run(...user.createCommand(...flags));
  const container = (await chooseEngine({ engines: ENGINES })).container(`patchlab-${id}`);
  const gateway = (await container.state())?.gateway ?? "";
  const proxy = await runningProxy(join(user.home, ".patchlab", id));
  if (!proxy) throw new Error("The sandbox has no proxy");
  const url = (port: number): string => `http://${gateway}:${port}/`;

  await container.attempt(["curl", "--silent", "--limit-rate", "1k", "--max-time", "5", url(loopback.port)]);
  const stalledPeak = peakMegabytes(proxy.pid);

  const socatPort = loopback.port + 1;
  const listen = `TCP-LISTEN:${socatPort},bind=${gateway},fork,reuseaddr`;
  await using _socat = Bun.spawn(["socat", "-b262144", listen, `TCP:127.0.0.1:${loopback.port}`], { stderr: "ignore" });
  while (!(await isListening({ host: gateway, port: socatPort }))) await Bun.sleep(20);
  const from = (port: number): Contender => ({
    work: () => container.text(["curl", "--silent", "--fail", "--output", "/dev/null", url(port)]),
  });
  const { ours, socat } = await race(7, { ours: from(loopback.port), socat: from(socatPort) });
  const speed = (seconds: number): string => `${Math.round(MEGABYTES / seconds)} MB/s`;
  yield {
    work: "The relay's throughput",
    measured: `${speed(ours)} against ${speed(socat)}`,
    score: { value: socat / ours, unit: "× socat", target: { must: 0.8, aim: 1 } },
  };
  yield memoryRow("Memory of the proxy with a stalled reader", stalledPeak, 60);
}

function serveBytes(hostname: string, port: number): { port: number } & Disposable {
  const server = Bun.serve({
    hostname,
    port,
    fetch() {
      let left = MEGABYTES;
      return new Response(new ReadableStream({ pull: (out) => (left-- > 0 ? out.enqueue(CHUNK) : out.close()) }));
    },
  });
  return { port: Number(server.port), [Symbol.dispose]: () => void server.stop(true) };
}
