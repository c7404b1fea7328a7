import { expect, test } from "bun:test";
import { join } from "node:path";
import { BINARY } from "../../scripts/build.ts";
import { LocalUser } from "../helpers/local-user.ts";
import { isAlive, SandboxUser } from "../helpers/sandbox.ts";
import { eventually, Terminal } from "../helpers/terminal.ts";

const ENDLESS_TASK = "run: echo saved >work.txt; sleep 1000";
const AGENT_PROCESSES = "pgrep -af 'opencod[e]|sleep 100[0]' || true";

async function startEndlessSession(user: SandboxUser) {
  const session = user.start(user.createCommand("-p", ENDLESS_TASK));
  await eventually(() => user.model.requests.length > 0);
  await eventually(async () => (await user.inside("pgrep -fx 'sleep 1000' || true")) !== "");
  return session;
}

test("Ctrl-C stops OpenCode and what it has started, and collects", async () => {
  await using user = await SandboxUser.start(1);
  const session = await startEndlessSession(user);
  session.child.kill("SIGINT");
  expect(await session.result).toMatchObject({ exitCode: 130, stderr: expect.stringContaining("work.txt | 1") });
  expect(await user.inside(AGENT_PROCESSES)).toBe("");
});

test("after kill -9, the next command stops the agent and finds its work and its conversation", async () => {
  await using user = await SandboxUser.start(2);
  const session = await startEndlessSession(user);
  session.child.kill("SIGKILL");
  await session.child.exited;
  expect((await user.patchlab("diff")).stdout).toContain("+saved");
  expect(await user.inside(AGENT_PROCESSES)).toBe("");
  expect(await user.inspect()).toMatchObject({
    sessions: [{ status: "interrupted" }],
    conversation: { model: "scripted/main" },
  });
});

test("the container is confined, and the proxy serves it alone and comes back when killed or stopped", async () => {
  await using user = await SandboxUser.start(1);
  const [id, neighbour] = await Promise.all([user.plain("--host-port", String(user.model.port)), user.plain()]);
  const { container, archive, forwards } = await user.inspect(id);
  const [{ Mounts, HostConfig, NetworkSettings }] = JSON.parse(await user.must(["docker", "inspect", container]));
  expect([Mounts, HostConfig.CapDrop, HostConfig.SecurityOpt]).toEqual([[], ["ALL"], ["no-new-privileges"]]);
  const exec = (sandbox: string, ...argv: string[]) => user.patchlab("exec", sandbox, "--", ...argv);
  expect((await exec(id, "sh", "-c", "id -un; echo $HOME $PWD")).stdout).toBe(
    "patchlab\n/home/patchlab /home/patchlab/workspace\n",
  );

  const proxy = () => JSON.parse(user.read(join(archive, "host-proxy.json")));
  const fetchFrom = async (sandbox: string) =>
    (await exec(sandbox, "curl", "-s", `host.patchlab.internal:${forwards[0].listenPort}`)).stdout;
  expect(proxy().bindAddress).toBe(NetworkSettings.Networks.bridge.Gateway);
  expect([await fetchFrom(id), await fetchFrom(neighbour)]).toEqual([expect.stringContaining("models"), ""]);

  const { pid } = proxy();
  process.kill(pid, "SIGKILL");
  await eventually(() => !isAlive(pid));
  expect(await fetchFrom(id)).toContain("models");

  await exec(id, "touch", "before-the-stop");
  await user.must(["docker", "stop", container]);
  const listed = JSON.parse(await user.succeed("list", "--json"));
  expect(listed.find((one) => one.id === id).status).toBe("stopped");
  expect((await user.patchlab("diff", id)).stdout).toContain("before-the-stop");
  expect(await fetchFrom(id)).toContain("models");
});

test("an engine that does not answer is named, with the fix", async () => {
  await using user = await SandboxUser.start(1);
  const result = await user.run(user.createCommand("--no-interactive"), {
    env: { DOCKER_HOST: `unix://${user.root}/none.sock` },
  });
  expect(result).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/engine does not answer.*systemctl start docker/s),
  });
  expect([user.archives(), await user.git("branch", "--list", "patchlab/*")]).toEqual([[], ""]);
});

test("exec passes stdin, arguments and the exit code, and the bytes reach the branch", async () => {
  await using user = await SandboxUser.start(1);
  const id = await user.plain();
  const input = new Uint8Array([0, 255, 13, 10]);
  const result = await user.run([BINARY, "exec", "--", "sh", "-c", 'cat >"$1"; exit 7', "sh", "--help me"], { input });
  expect(result).toEqual({ exitCode: 7, stdout: "", stderr: "" });
  await user.git("switch", "--quiet", "--detach", `patchlab/${id}`);
  expect(await Bun.file(join(user.project, "--help me")).bytes()).toEqual(input);
});

test("a process that ignores SIGTERM, in a session of its own, is stopped all the same", async () => {
  await using user = await SandboxUser.start(1);
  const session = user.start(user.createCommand("--tool=shell", "-p", "trap '' TERM; setsid sleep 1000 & wait"));
  await eventually(async () => (await user.patchlab("exec", "--", "pgrep", "-fx", "sleep 1000")).exitCode === 0);
  session.child.kill("SIGINT");
  expect((await session.result).exitCode).toBe(130);
  expect(await user.inside(AGENT_PROCESSES)).toBe("");
});

test("a flag that patchlab sets for OpenCode cannot be passed through", async () => {
  await using user = await SandboxUser.start(1);
  expect(await user.create("-p", "x", "--passthrough=--continue")).toEqual({
    exitCode: 2,
    stdout: "",
    stderr: expect.stringContaining("cannot carry --continue"),
  });
  const pinned = await user.create("-p", "x", "--escalate", "a/b,c/d", "--passthrough=--model=e/f");
  expect(pinned).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("cannot be combined") });
  expect(user.archives()).toEqual([]);
});

test("on a terminal, shell works, and diff shows no control codes", async () => {
  await using user = await SandboxUser.start(1);
  await user.plain();
  await using terminal = await Terminal.open(user);
  await terminal.enter("patchlab shell");
  await terminal.waitFor("~/workspace$");
  await terminal.enter("printf '\\033]2;hijacked\\007text\\n' >evil; exit");
  await terminal.waitFor(/^exit\nbash-/m);
  await terminal.enter("patchlab diff");
  expect(await terminal.waitFor("hijackedtext")).toContain("+^[]2;hijackedtext");
});

test("on a terminal, destroy asks before it drops a stash", async () => {
  await using user = await LocalUser.start();
  await user.idle();
  await user.inside("touch new; git stash -qu");
  await using terminal = await Terminal.open(user);
  await terminal.enter("clear; patchlab destroy");
  await terminal.waitFor(/a stash.*lose that work/s);
  await terminal.press("Enter");
  await terminal.waitFor("was kept");
  await terminal.enter("clear; patchlab destroy");
  await terminal.waitFor("lose that work");
  await terminal.press("y");
  await terminal.waitFor("Destroyed sandbox");
  expect(user.containers()).toEqual([]);
});

test("a host port has the same address in every sandbox, and a mirror on loopback keeps its own", async () => {
  await using user = await SandboxUser.start(1);
  using server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("served ") });
  const task = `curl -s host.patchlab.internal:${server.port}`;
  for (const _ of ["first", "second"])
    expect((await user.create("--tool=shell", `--host-port=${server.port}`, "-p", task)).stdout).toBe("served \n");

  user.writeHome({ ".npmrc": `registry=http://localhost:${server.port}/` });
  const fetchMirror = 'curl -s "$(cut -d= -f2 ~/.npmrc)"';
  const flags = ["--tool=shell", "--setup", `${fetchMirror} >~/seen`, "-p", `cat ~/seen; ${fetchMirror}; echo end`];
  expect((await user.create(...flags)).stdout).toBe("served served end\n");
  expect((await user.create(...flags, "--network=locked")).stdout).toBe("served end\n");
});

test("a destroy that is killed while the engine removes the container can be run again", async () => {
  await using user = await SandboxUser.start(1);
  await user.plain();
  const wrapper = `#!/bin/sh\ncase " $* " in *" rm "*) kill -9 $PPID ;; esac\nexec ${Bun.which("docker")} "$@"\n`;
  await Bun.write(join(user.root, "bin/docker"), wrapper);
  await user.must(["chmod", "+x", join(user.root, "bin/docker")]);
  const { child } = user.start([BINARY, "destroy"], { env: { PATH: `${user.root}/bin:${user.env.PATH}` } });
  expect(await child.exited).toBe(137);
  await user.succeed("destroy");
  expect([await user.containers(), user.archives()]).toEqual([[], []]);
});
