// A container downloads from its host: directly, through the sandbox's own proxy, and through socat.

import { join } from "node:path";
import { ENGINES } from "../../src/engine/registry.ts";
import { runningProxy } from "../../src/proxy/control.ts";
import { isListening } from "../../src/proxy/relay.ts";
import { chooseEngine } from "../../src/sandbox/engine.ts";
import { run } from "../../src/support/process.ts";
import { BenchUser } from "./bench-user.ts";
import { TREES } from "./materials.ts";
import { type Contender, memoryRow, peakMegabytes, type Row, race } from "./measure.ts";

type Times = Record<"direct" | "ours" | "socat", number>;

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

  using direct = serveBytes(gateway, 0);
  const socatPort = loopback.port + 1;
  const listen = `TCP-LISTEN:${socatPort},bind=${gateway},fork,reuseaddr`;
  await using _socat = Bun.spawn(["socat", "-b262144", listen, `TCP:127.0.0.1:${loopback.port}`], { stderr: "ignore" });
  while (!(await isListening({ host: gateway, port: socatPort }))) await Bun.sleep(20);
  const downloads = (...prefix: string[]): Promise<Times> => {
    const from = (port: number): Contender => ({
      work: () => container.text([...prefix, "curl", "--silent", "--fail", "--output", "/dev/null", url(port)]),
    });
    return race(7, { direct: from(direct.port), ours: from(loopback.port), socat: from(socatPort) });
  };

  yield* throughputRows("Proxy throughput", await downloads());
  {
    // On two cores, the ends of a direct download use both, and any relay must take its time from them.
    await using _pinned = await pinToFirstCore();
    yield* throughputRows("Proxy throughput, server and client on one core", await downloads("taskset", "1"));
  }
  yield memoryRow("Memory of the proxy with a stalled reader", stalledPeak, 60);
}

function throughputRows(work: string, { direct, ours, socat }: Times): Row[] {
  const speed = (seconds: number): string => `${Math.round(MEGABYTES / seconds)} MB/s`;
  const score = { value: direct / ours, unit: "× direct", target: { must: 0.8, aim: 0.9 } };
  return [
    { work, measured: `${speed(ours)} against ${speed(direct)}`, score },
    { work: "↳ socat, 256 KiB buffers", measured: `${speed(socat)}, ${(ours / socat).toFixed(1)} × ours` },
  ];
}

async function pinToFirstCore(): Promise<AsyncDisposable> {
  const taskset = (...mask: string[]): Promise<string> => run(["taskset", "--pid", ...mask, String(process.pid)]);
  const earlier = (await taskset()).split(" ").at(-1) ?? "";
  await taskset("1");
  return { [Symbol.asyncDispose]: async () => void (await taskset(earlier)) };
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
