// A network on which nothing is reached but through a proxy that wants a password, and whose certificates are its own.
import { expect, test } from "bun:test";
import { connect } from "node:net";
import { BINARY } from "../../scripts/build.ts";
import { BASE_IMAGE } from "../../scripts/environment/images.ts";
import { noteNotRun } from "../../scripts/environment/not-run.ts";
import { scriptedConfig } from "../../scripts/scripted-model.ts";
import { SandboxUser } from "../helpers/sandbox.ts";
import { MAJORS } from "../helpers/user.ts";
import { certificate, tcpServer, webServer } from "../proxy/fixture.ts";

// New each time, as the engine's history of builds outlives a test.
const PASSWORD = `proxy-password-${crypto.randomUUID()}`;
const GET = "curl -sS https://packages.test";

async function joinCompany(user: SandboxUser) {
  const { path, tls } = await certificate(["packages.test", "models.test"]);
  const stack = new DisposableStack();
  const server = stack.use(
    webServer(async (request) => {
      const { hostname, pathname } = new URL(request.url);
      if (hostname === "packages.test") return new Response("a package");
      return fetch(new URL(pathname, user.model.url), { method: request.method, body: await request.bytes() });
    }, tls),
  );
  const proxy = await tcpServer((socket) =>
    socket.once("data", (head) => {
      if (!String(head).includes(btoa(`me:${PASSWORD}`))) return socket.end("HTTP/1.1 407 Log in\r\n\r\n");
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(connect(server.port, "127.0.0.1").on("error", () => {})).pipe(socket);
    }),
  );
  stack.use(proxy);
  user.env.HTTPS_PROXY = `http://me:${PASSWORD}@127.0.0.1:${proxy.port}`;
  user.env.NODE_EXTRA_CA_CERTS = path;
  return stack;
}

/** The builds that BuildKit remembers. Nothing if the client cannot say. */
async function pastBuilds(user: SandboxUser) {
  const { exitCode, stdout } = await user.run(["docker", "buildx", "history", "ls", "--format={{.Ref}}", "--no-trunc"]);
  return exitCode === 0 ? stdout.split("\n").filter(Boolean) : undefined;
}

async function describeBuildsSince(user: SandboxUser, earlier: string[]) {
  const builds = ((await pastBuilds(user)) ?? []).filter((build) => !earlier.includes(build));
  // Some are another test's, and may be gone by now.
  const inspect = (build: string) => user.run(["docker", "buildx", "history", "inspect", "--format=json", build]);
  return (await Promise.all(builds.map(inspect))).map(({ stdout }) => stdout).join("");
}

test.each(MAJORS)("OpenCode %d reaches its model from an open sandbox", async (major) => {
  await using user = await SandboxUser.start(major);
  // Built before, so that no image is made for a certificate that one test uses.
  await user.idle();
  using _company = await joinCompany(user);
  user.writeHome({ ".config/opencode/opencode.json": scriptedConfig("https://models.test/v1") });
  expect(await user.must([BINARY, "resume", "-p", `run: ${GET}`])).toBe("Output: a package");
});

test("the image build, set-up and the tool all get through, and the password stays on the host", async () => {
  await using user = await SandboxUser.start(1);
  using _company = await joinCompany(user);
  const base = await user.freshBase(BASE_IMAGE);
  user.writeHome({
    ".config/patchlab/tools/fetcher.yaml": {
      name: "fetcher",
      display_name: "Fetcher",
      base_image: base,
      image_user: "node",
      dockerfile: { install: [`${GET} >/built`] },
      authentication: { method: "none" },
      launch_command: ["sh"],
      prompt_launch_command: ["sh", "-c", "{{prompt}}"],
    },
  });
  const create = [BINARY, "create", "--verbose", "--tool=fetcher", "--setup", `${GET} >~/set-up; env >~/seen`];
  const task = ["-p", `cat /built ~/set-up; ${GET}`];
  const earlierBuilds = await pastBuilds(user);
  const open = await user.run([...create, ...task]);
  expect(open).toMatchObject({ exitCode: 0, stdout: `${"a package".repeat(3)}\n` });
  expect(open.stderr).not.toContain(PASSWORD);

  const { container, image, archive } = await user.inspect();
  const search = 'grep -rlasF -D skip -f - "$HOME" /tmp /etc /opt /proc/[0-9]*/environ || true';
  expect(await user.must([BINARY, "exec", "--", "sh", "-c", search], { input: PASSWORD })).toBe("");
  expect(await user.must(["docker", "inspect", container, image])).not.toContain(PASSWORD);
  expect(await user.must(["docker", "history", "--no-trunc", image])).not.toContain(PASSWORD);
  if (earlierBuilds) {
    const builds = await describeBuildsSince(user, earlierBuilds);
    expect(builds).toContain(base.replace(/.*:/, ""));
    expect(builds).not.toContain(PASSWORD);
  } else noteNotRun("the search of BuildKit's history", "this Docker has no `buildx history`");
  expect((await user.run(["grep", "-r", PASSWORD, archive])).exitCode).toBe(1);
  expect(await user.inside(`curl -si --noproxy '' -x "$https_proxy" ${user.model.url}/models`)).toContain("403");

  const locked = await user.must([...create, "--network=locked", "--allow-host=packages.test", ...task]);
  expect(locked).toBe("a package".repeat(3));
});
