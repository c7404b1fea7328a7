import { expect, test } from "bun:test";
import { join } from "node:path";
import { BINARY } from "../../scripts/build.ts";
import { isAlive, SandboxUser } from "../helpers/sandbox.ts";
import { eventually } from "../helpers/terminal.ts";
import { MAJORS } from "../helpers/user.ts";
import { tcpServer, webServer } from "../proxy/fixture.ts";

const INTERFACES = "cut -d: -f1 -s /proc/net/dev | tr -d ' '";
/** Prints the files and processes that hold the text on stdin. */
const SEARCH = 'grep -rlasF -D skip -f - "$HOME" /tmp /etc /var /proc/[0-9]*/environ /proc/[0-9]*/cmdline || true';

test.each(MAJORS)("locked OpenCode %d uses a key that is nowhere in its container", async (major) => {
  await using user = await SandboxUser.start(major);
  const search = (input: string) => user.must([BINARY, "exec", "--", "sh", "-c", SEARCH], { input });
  user.env.TRACKER = "real-secret-of-the-tracker";
  user.configure({
    mcp: { tracker: { type: "remote", enabled: false, url: "https://tracker.test", headers: { A: "{env:TRACKER}" } } },
  });
  user.writeHome({
    ".local/share/opencode/auth.json": {
      scripted: { type: "api", key: "real-secret-of-the-login" },
      subscribed: { type: "oauth", access: "real-secret-access", refresh: "real-secret-refresh", expires: 1 },
    },
  });
  const { stdout, stderr, exitCode } = await user.create("--network=locked", "-p", "run: curl -s http://refused.test");
  expect({ stderr, exitCode }).toMatchObject({ exitCode: 0 });
  expect(stdout).toMatch(/may not reach refused.test:80.*patchlab allow \w+ refused.test/);
  expect(stderr).toMatch(/Left out.*the subscribed login.*mcp.tracker.headers.A/);
  expect(stderr).toContain("The locked network refused: refused.test\n");
  expect(user.model.requests.map(({ headers }) => headers.get("authorization"))).toEqual(
    Array(2).fill("Bearer real-secret-of-the-login"),
  );

  const { container, forwards } = await user.inspect();
  expect(await search("real-secret")).toBe("");
  expect(await search("patchlab-placeholder")).toContain(".local/share/opencode");
  expect(await user.must(["docker", "inspect", container])).not.toContain("real-secret");
  const server = `127.0.0.1:${forwards[0].listenPort}`;
  expect(await user.inside(`curl -s ${server}/v1/models; curl -s -X DELETE ${server}/api/delete`)).toMatch(
    /"models".*may only run and list models/,
  );
});

/** Ways to lose the proxy or the container, each with what must hold before patchlab has repaired it. */
const MISHAPS = {
  async "a killed proxy"(user: SandboxUser, allowedHost: string) {
    const { container, archive } = await user.inspect();
    const proxyUrl = await user.inside('echo "$http_proxy"');
    const { pid } = JSON.parse(user.read(join(archive, "host-proxy.json")));
    process.kill(pid, "SIGKILL");
    await eventually(() => !isAlive(pid));
    expect((await user.run(["docker", "exec", container, "curl", "-s", "-x", proxyUrl, allowedHost])).stdout).toBe("");
    expect(await user.inside('echo "$http_proxy"')).toBe(proxyUrl);
  },
  async "a restart"(user: SandboxUser) {
    const { container } = await user.inspect();
    await user.must(["docker", "restart", "-t", "0", container]);
    expect(await user.must(["docker", "exec", container, "sh", "-c", INTERFACES])).toBe("lo");
  },
  async "a rebuild"(user: SandboxUser) {
    await user.inside("echo work >agent-file");
    await user.must(["docker", "rm", "--force", ...(await user.containers())]);
    expect(await user.inside("cat agent-file /tmp/during-setup")).toMatch(/^work\n.*eth0/s);
  },
};

test.each(Object.entries(MISHAPS))("a locked sandbox reaches allowed hosts alone, after %s too", async (_, mishap) => {
  await using user = await SandboxUser.start(1, undefined, {
    ".patchlab.json": JSON.stringify({ environment_variables: ["DEPLOY_TARGET"] }),
  });
  user.env.DEPLOY_TARGET = "production";
  using allowed = webServer();
  using second = webServer();
  const allowedHost = `127.0.0.1:${allowed.port}`;
  // The sandbox's own loopback is exempt from its proxy, and these servers are on the host's.
  const get = (port: number) => `curl -s --noproxy '' 127.0.0.1:${port}`;
  const expectLocked = async () => {
    const seen = await user.inside(`${INTERFACES}; ${get(allowed.port)}; echo "$DEPLOY_TARGET"; ${get(second.port)}`);
    expect(seen).toMatch(/^lo\nhello\npatchlab: this sandbox may not reach/);
    expect(second.requests).toEqual([]);
  };
  await user.plain(
    "--network=locked",
    "--allow-untrusted-manifests",
    "--allow-host",
    allowedHost,
    "--setup",
    `${INTERFACES} >/tmp/during-setup`,
  );
  await expectLocked();
  await mishap(user, allowedHost);
  await expectLocked();
});

test("a warm start is locked too, and forward still opens a server on its loopback", async () => {
  await using user = await SandboxUser.start(1);
  user.madeImages = true;
  const [, , ...flags] = user.createCommand("--tool=shell", "--setup", "true");
  await user.must([BINARY, "warm", ...flags]);
  const created = await user.run([BINARY, "create", ...flags, "--no-interactive", "--network=locked"]);
  expect(created.stderr).toContain("from the warm cache");
  expect(await user.inside(INTERFACES)).toBe("lo");

  const serve = 'Bun.serve({ hostname: "127.0.0.1", port: 3000, fetch: () => new Response("dev server") })';
  await user.inside(`BUN_BE_BUN=1 ~/.patchlab/bun -e '${serve}' >/dev/null 2>&1 &`);
  const free = await tcpServer();
  free[Symbol.dispose]();
  const { child, result } = user.start([BINARY, "forward", `${free.port}:3000`]);
  await eventually(async () => (await user.run(["curl", "-s", `127.0.0.1:${free.port}`])).stdout === "dev server");
  child.kill("SIGINT");
  expect(await result).toMatchObject({ stdout: `http://127.0.0.1:${free.port}\n`, exitCode: 130 });
});

test.each(MAJORS)("a login that OpenCode %d's sandbox has renewed returns to the host", async (major) => {
  await using user = await SandboxUser.start(major);
  const path = ".local/share/opencode/auth.json";
  const login = { type: "oauth", access: "old-access", refresh: "old-refresh", expires: 1000, accountId: "me" };
  user.writeHome({ [path]: { subscribed: login } });
  await user.idle();
  const update = "UPDATE credential SET value = replace(replace(value, 'old-', 'new-'), '1000', '2000')";
  const script = `new (require("bun:sqlite").Database)(".local/share/opencode/opencode.db").run(${JSON.stringify(update)})`;
  const renew = major === 1 ? `sed -i 's/old-/new-/g; s/1000/2000/' ${path}` : 'BUN_BE_BUN=1 opencode -e "$1"';
  const { stderr } = await user.patchlab("exec", "--", "sh", "-c", `cd; ${renew}`, "sh", script);
  expect(stderr).toContain("renewed your subscribed login");
  expect(JSON.parse(user.read(join(user.home, path)))).toEqual({
    subscribed: { ...login, access: "new-access", refresh: "new-refresh", expires: 2000 },
  });
});
