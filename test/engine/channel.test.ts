// The channel's two ends, joined by a relay on this machine that can break the connection as a cluster does.
import { describe, expect, test } from "bun:test";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { noteNotRun } from "../../scripts/environment/not-run.ts";
import { Channel } from "../../src/engine/kubernetes/channel/channel.ts";
import { readFrames } from "../../src/engine/kubernetes/channel/frames.ts";
import { finish, run } from "../../src/support/process.ts";
import { shellScript } from "../../src/support/runner.ts";

const MEGABYTE = 1024 ** 2;
// The pod's end is in a session of its own, as it is on another machine. dd passes on so many reads, and exits with 0.
const RELAY = `reads_in=$1 reads_out=$2; shift 2
  pass() { dd bs=40000 count="$1" 2>/dev/null; kill -s KILL 0; }
  pass "$reads_in" | setsid -f "$@" 2>/dev/null | pass "$reads_out"`;
const NEVER = 1e9;

/** `cuts` gives each connection the number of reads after which it breaks, towards the pod and from it. */
function openChannel(cuts: (connection: number) => [number, number] = () => [NEVER, NEVER], reason?: string) {
  const folder = mkdtempSync(join(tmpdir(), "channel-"));
  const state = { connections: 0 };
  const commandFor = (argv: readonly string[]) => shellScript(RELAY, ...cuts(state.connections++).map(String), ...argv);
  const channel = new Channel({ folder, commandFor, whyGiveUp: async () => reason }, () => {});
  return Object.assign(state, {
    folder,
    channel,
    run: (script: string, options = {}) => finish(channel.start(shellScript(script, folder), options)),
    async [Symbol.asyncDispose]() {
      channel.close();
      await until(() => !readdirSync(folder).some((name) => existsSync(join(folder, name, "news"))));
      rmSync(folder, { recursive: true });
    },
  });
}

async function until(condition: () => boolean) {
  while (!condition()) await Bun.sleep(20);
}

const noise = (bytes: number) =>
  Buffer.from(new Uint32Array(bytes / 4).map((_, at) => Math.imul(at, 0x9e3779b1)).buffer);

const isLinux = process.platform === "linux";
if (!isLinux) noteNotRun("the channel to a pod", "its inner end needs Linux");

describe.skipIf(!isLinux)("a channel", () => {
  test("does not keep a command from exiting while it is idle", async () => {
    await using pod = openChannel();
    const script = `
      import { Channel } from ${JSON.stringify(join(import.meta.dir, "../../src/engine/kubernetes/channel/channel.ts"))};
      const target = { folder: process.argv[1], commandFor: (argv) => argv, whyGiveUp: async () => "gone" };
      const channel = new Channel(target, () => console.log("closed by its timer"));
      console.log(await channel.start(["sh", "-c", "exit 7"]).exited);`;
    expect(await run([process.execPath, "-e", script, pod.folder])).toBe("7");
  });

  test("carries arguments, both streams and exit codes, for several programs at once", async () => {
    await using pod = openChannel();
    const words = ["it's", "$HOME `id`", "two\nlines", "", "é*", "a=b"];
    const [printed, failed, missing, signals, grouped, leftBehind] = await Promise.all([
      finish(pod.channel.start(["printf", "%s|", ...words])),
      pod.run("cat; echo oh >&2; exit 5", { input: "no line feed" }),
      finish(pod.channel.start(["no-such-program"])),
      pod.run("grep SigIgn /proc/self/status; ls /proc/$$/fd"),
      pod.run("kill 0"),
      pod.run('(while [ -d "$1" ]; do sleep 0.1; done) & echo started'),
    ]);
    expect(printed.stdout.toString()).toBe(`${words.join("|")}|`);
    expect(failed).toEqual({ exitCode: 5, stdout: Buffer.from("no line feed"), stderr: "oh\n" });
    expect(missing.exitCode).toBe(127);
    expect(signals.stdout.toString()).toMatch(/^SigIgn:\s+\w+0\n0\n1\n2\n$/);
    expect(grouped).toMatchObject({ exitCode: 143, stderr: "" });
    expect(leftBehind).toMatchObject({ exitCode: 0, stdout: Buffer.from("started\n") });
    expect(pod.connections).toBe(1);
  });

  test("loses and repeats nothing, wherever its connections break", async () => {
    const input = noise(3 * MEGABYTE);
    const cut = fc.tuple(fc.integer({ min: 1, max: 80 }), fc.integer({ min: 1, max: 40 }));
    const property = fc.asyncProperty(fc.array(cut, { minLength: 2, maxLength: 4 }), async (cuts) => {
      await using pod = openChannel((connection) => cuts[connection] ?? [NEVER, NEVER]);
      const { exitCode, stdout, stderr } = await pod.run('echo ran >>"$1/runs"; cat; echo end >&2; exit 7', { input });
      expect([exitCode, stderr, stdout.equals(input)]).toEqual([7, "end\n", true]);
      expect(readFileSync(join(pod.folder, "runs"), "utf8")).toBe("ran\n");
      expect(pod.connections).toBeGreaterThan(1);
    });
    await fc.assert(property, { seed: 19, numRuns: 4, endOnFailure: true });
  });

  test("holds a program back while its output is not read", async () => {
    await using pod = openChannel();
    const child = pod.channel.start(shellScript('head -c 4M /dev/zero; touch "$1/written"', pod.folder));
    // In the time that twice as much takes to arrive, it would have ended.
    await pod.run("head -c 8M /dev/zero");
    expect(existsSync(join(pod.folder, "written"))).toBe(false);
    expect((await finish(child)).stdout.length).toBe(4 * MEGABYTE);
  });

  test("does not take a killed program's output for whole, or an ended connection for success", async () => {
    await using pod = openChannel();
    expect(await pod.run("echo half; kill -KILL $PPID")).toMatchObject({ exitCode: 137 });

    await using gone = openChannel(() => [0, 0], "The pod is gone");
    expect(await gone.run("true")).toMatchObject({ exitCode: 137, stderr: "The pod is gone\n" });
  });

  test("ends a program's input when it is let go, and when patchlab is killed", async () => {
    await using pod = openChannel();
    const script = 'echo up; cat; touch "$1/$2"';
    const child = pod.channel.start(shellScript(script, pod.folder, "let-go"), { input: new ReadableStream() });
    await child.stdout.getReader().read();
    child.kill();
    await until(() => existsSync(join(pod.folder, "let-go")));

    const argv = JSON.stringify(shellScript(script, pod.folder, "killed"));
    writeFileSync(
      join(pod.folder, "client.ts"),
      `import { Channel } from ${JSON.stringify(Bun.resolveSync("../../src/engine/kubernetes/channel/channel.ts", import.meta.dir))};
       const channel = new Channel({ folder: import.meta.dir, commandFor: (argv) => ["setsid", "-w", ...argv] }, () => {});
       await channel.start(${argv}, { input: new ReadableStream() }).stdout.getReader().read();
       process.kill(process.pid, "SIGKILL");`,
    );
    await Bun.spawn([process.execPath, join(pod.folder, "client.ts")]).exited;
    await until(() => existsSync(join(pod.folder, "killed")));
  });
});

test("frames are read however they are split, and nothing else is taken for one", async () => {
  const read = (chunks: Uint8Array[]) => Array.fromAsync(readFrames(chunks as never));
  const property = fc.asyncProperty(fc.uint8Array(), fc.nat(), async (bytes, place) => {
    const all = Buffer.concat(
      [`piece 3 err 9 ${bytes.length}\n`, bytes, "fed 3 1\npiece 3 out 0 2\nx"].map((part) => Buffer.from(part)),
    );
    const at = place % all.length;
    expect(await read([all.subarray(0, at), all.subarray(at)])).toEqual([
      { kind: "piece", program: 3, stream: "err", number: 9, bytes: Buffer.from(bytes) },
      { kind: "fed", program: 3, count: 1 },
    ]);
  });
  await fc.assert(property, { seed: 19, numRuns: 100 });
  for (const text of ["hello\n", "x".repeat(300), `piece 0 out 0 ${2 * MEGABYTE}\n`])
    await expect(read([Buffer.from(text)])).rejects.toThrow("no frame");
});
