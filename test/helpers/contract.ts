// What must hold on every engine. It uses only patchlab's commands and the `Engine` interface.
import { expect } from "bun:test";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import type { RepositoryUser } from "./repository-user.ts";

export interface ContractOptions {
  /** A URL that the test serves, and that a container reaches until its network is locked. */
  readonly outside: string;
  /** More flags for `create`. The base image must have curl. */
  readonly flags?: readonly string[];
  /** Whether a stopped container comes back. If not, `wake` must find it gone. */
  readonly keepsStopped?: boolean;
}

/** The user has a repository and no sandbox yet, and is left with no sandbox. Returns what `inspect` said of it. */
export async function keepsTheContract(user: RepositoryUser, options: ContractOptions) {
  const { outside, flags = [], keepsStopped = true } = options;
  using host = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("host") });
  // Past the web proxy that a locked sandbox is told of, which would refuse whatever the engine has done.
  const callOutside = `curl -fsS --noproxy '*' -m 2 -o /dev/null ${outside} 2>/dev/null && echo open || echo locked`;
  const look = `cat ~/at-setup; ${callOutside}; curl -fsS -m 20 http://host.patchlab.internal:${host.port}`;
  const LOCKED = "open\nlocked\nhost";

  // Set-up has the network, and its files stay. The agent has only the port that it was given.
  const create = user.createCommand(
    ...["--tool=shell", "--no-cache", "--network=locked", `--host-port=${host.port}`, ...flags],
    ...["--setup", `(${callOutside}) >~/at-setup`, "-p", `echo one >made; ${look}`],
  );
  expect(await user.must(create)).toBe(LOCKED);
  const sandbox = await user.inspect();
  expect(sandbox).toMatchObject({ proxy: "tunnel", status: "idle" });
  const ask = (...call: string[]) => askEngine(user, sandbox.engine, ...call);
  const container = (method: string) => ask(sandbox.container, method);
  expect(await ask()).toEqual([{ name: sandbox.container, isRunning: true }]);

  // A command gets its input to the end, and its two streams and its exit code come back as they are.
  const input = randomBytes(300_000).toString("base64");
  const privileges = "grep -q '^CapEff:\\s*0*$' /proc/self/status && test $(id -u) != 0";
  const script = `${privileges} && cat; echo aside >&2; exit 7`;
  const echoed = await user.run([user.binary, "exec", "--", "sh", "-c", script], { input });
  expect({ ...echoed, stdout: echoed.stdout === input }).toEqual({ stdout: true, stderr: "aside\n", exitCode: 7 });

  // The lock holds from the first moment of a new start, before patchlab could cut anything again.
  const before = await container("state");
  await container("stop");
  expect((await container("state"))?.isRunning).not.toBe(true);
  const woken = await container("wake");
  if (keepsStopped) {
    expect(woken).toMatchObject({ isRunning: true, address: "", gateway: "" });
    expect(woken.startedAt).not.toBe(before.startedAt);
    expect(await ask(sandbox.container, "text", JSON.stringify(["sh", "-c", callOutside]))).toBe("locked");
    expect(await user.inside(`echo two >>made; ${look}`)).toBe(LOCKED);
    await container("remove");
  } else {
    expect(woken).toBeNull();
  }

  // A container that is gone is made again, with the work and the lock.
  expect(await container("state")).toBeNull();
  expect(await user.succeed("resume", "-p", `echo three >>made; ${look}`)).toBe(LOCKED);
  await user.succeed("apply");
  expect(user.read("made")).toBe(keepsStopped ? "one\ntwo\nthree\n" : "one\nthree\n");
  await user.succeed("destroy");
  expect(await ask()).toEqual([]);
  return sandbox;
}

/** Lists the user's containers, or calls a method of one: `name, method, …arguments as JSON`. */
export async function askEngine(user: RepositoryUser, address: object, ...call: string[]) {
  const program = [process.execPath, join(import.meta.dir, "ask-engine.ts")];
  return JSON.parse(await user.must([...program, JSON.stringify(address), ...call]));
}
