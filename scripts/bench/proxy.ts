// A container downloads from its host: directly, through the sandbox's own proxy, and through socat.
import { join } from "node:path";
import { Container } from "../../src/engine/container.ts";
import { currentEngineAddress, Engine } from "../../src/engine/engine.ts";
import { runningProxy } from "../../src/proxy/control.ts";
import { isListening } from "../../src/proxy/relay.ts";
import { BenchUser } from "./bench-user.ts";
import { TREES } from "./materials.ts";
import { type Contender, memoryRow, peakMegabytes, type Row, race } from "./measure.ts";

const MEGABYTES = 2000;
const CHUNK = new Uint8Array(1_000_000);

export async function* proxying(): AsyncIterable<Row> {
  await using user = await BenchUser.in(TREES.small);
  using loopback = serveBytes("127.0.0.1", 0);
  const flags = ["--no-interactive", "--cpus=0", `--host-port=${loopback.port}`];
  const id = await user.run(...user.createCommand(...flags));
  const container = new Container(new Engine(await currentEngineAddress()), `patchlab-${id}`);
  const gateway = (await container.state())?.gateway ?? "";
  const proxy = await runningProxy(join(user.home, ".patchlab", id));
  if (!proxy) throw new Error("The sandbox has no proxy");
  const url = (port: number): string => `http://${gateway}:${port}/`;

  await container.attempt(["curl", "--silent", "--limit-rate", "1k", "--max-time", "5", url(loopback.port)]);
  const stalledPeak = peakMegabytes(proxy.pid);

  using direct = serveBytes(gateway, 0);
  const socatPort = loopback.port + 1;
  const listen = `TCP-LISTEN:${socatPort},bind=${gateway},fork,reuseaddr`;
  await using _socat = Bun.spawn(["socat", "-b262144", listen, `TCP:127.0.0.1:${loopback.port}`], { stderr: "ignore" });
  while (!(await isListening({ host: gateway, port: socatPort }))) await Bun.sleep(20);
  const downloading = (port: number): Contender => ({
    work: () => container.text(["curl", "--silent", "--fail", "--output", "/dev/null", url(port)]),
  });
  const times = await race(7, {
    direct: downloading(direct.port),
    ours: downloading(loopback.port),
    socat: downloading(socatPort),
  });

  const speed = (seconds: number): string => `${Math.round(MEGABYTES / seconds)} MB/s`;
  yield {
    work: "Proxy throughput",
    measured: `${speed(times.ours)} against ${speed(times.direct)}`,
    score: { value: times.direct / times.ours, unit: "× direct", target: { must: 0.8, aim: 0.9 } },
  };
  yield {
    work: "↳ socat, 256 KiB buffers",
    measured: `${speed(times.socat)}, ${(times.ours / times.socat).toFixed(1)} × ours`,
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
