// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are for Compose to fill in.
// What real Compose makes of a project's files. No engine is needed.
import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { addCompose } from "../helpers/compose.ts";
import { LocalUser } from "../helpers/local-user.ts";
import { previewBy } from "../helpers/preview.ts";

async function start(services: object, files: Record<string, string> = {}, rest: object = {}) {
  const user = await LocalUser.start(undefined, { "compose.yaml": JSON.stringify({ services, ...rest }), ...files });
  await addCompose(user);
  return user;
}

/** The services as a new sandbox's record has them. */
async function servicesOf(user: LocalUser, ...args: string[]) {
  const { stdout, stderr, exitCode } = await user.create("--no-interactive", ...args);
  expect([exitCode, stderr]).toMatchObject([0, expect.any(String)]);
  return { stderr, services: JSON.parse(user.read(join(user.state, stdout.trim(), "sandbox.json"))).plan.services };
}

test("the plan lists the chosen services after those that they need, and otherwise mentions the file", async () => {
  await using user = await start({
    web: { image: "web", depends_on: ["db"], profiles: ["extra"] },
    db: { image: "db" },
    other: { image: "other", environment: ["A=${REQUIRED:?}"], privileged: true },
  });
  expect((await previewBy(user, "--service=web")).services).toEqual(["db", "web"]);
  expect(await previewBy(user)).toMatchObject({
    services: [],
    ignored: [expect.stringMatching(/web, db, other.*--service/)],
  });
  expect(await user.create("--dry-run", "--service=wbe")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("web, db"),
  });
});

test.each([
  [{ privileged: true }, "privileged"],
  [{ devices: ["/dev/fuse:/dev/fuse"] }, "devices"],
  [{ network_mode: "host" }, "network_mode: host"],
  [{ pid: "host" }, "pid: host"],
  [{ volumes: ["/var/run/docker.sock:/var/run/docker.sock"] }, "the engine's socket"],
  [{ ports: ["5432:80"] }, "both use port 5432"],
  [{ build: "/" }, "not in the repository"],
  [{ extends: { file: "../outside.yaml", service: "base" } }, "../outside.yaml"],
])("a service with %j is refused by name, as a dependency too", async (settings, reason) => {
  await using user = await start({
    db: { image: "db", ports: [5432], depends_on: ["helper"] },
    helper: { image: "helper", ...settings },
  });
  user.write({ "../outside.yaml": "services: { base: { image: base } }" });
  const result = await user.create("--no-interactive", "--service=db");
  expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(reason) });
  expect(user.archives()).toEqual([]);
});

test("a service gets no variable and no file that the sandbox does not get", async () => {
  const db = {
    image: "db",
    environment: ["HOST_TOKEN", "A=${HOST_TOKEN}", "B=${FROM_DOTENV}", "C=${GIVEN}"],
    env_file: [".env", "../outside", "link", "settings"],
    volumes: ["..:/host", "./settings:/etc/settings"],
  };
  await using user = await start({ db }, { settings: "D=shared", ".env": "FROM_DOTENV=withheld" });
  user.write({ "../outside": "E=outside" });
  symlinkSync("../outside", join(user.project, "link"));
  user.env.HOST_TOKEN = "of-the-host";
  const { services, stderr } = await servicesOf(user, "--service=db", "--env=GIVEN=given");
  expect(services[0].environment).toEqual({ A: "", B: "", C: "given", D: "shared" });
  expect(services[0].files).toEqual([{ source: "/home/patchlab/workspace/settings", target: "/etc/settings" }]);
  for (const text of ["HOST_TOKEN is empty", ".env: the service db goes without", "goes without /host"])
    expect(stderr).toContain(text);
  expect((await servicesOf(user, "--service=db", "--copy=.env")).services[0].environment).toMatchObject({
    B: "withheld",
  });
});

test("an included file is followed, unless it names a file from outside", async () => {
  const included = (file: string) => `\uFEFFservices:\r\n  db: { image: db, env_file: ${file} }\r\n`;
  await using user = await start(
    {},
    { "infra/db.yaml": included("own"), "infra/own": "A=1" },
    { include: ["infra/db.yaml"] },
  );
  expect((await servicesOf(user, "--service=db")).services[0].environment).toEqual({ A: "1" });
  user.write({ "infra/db.yaml": included("../../outside"), "../outside": "A=2" });
  expect((await user.create("--dry-run", "--service=db")).stderr).toContain("uses ../../outside");
});

test("a repository that asks for services by itself needs trust", async () => {
  await using user = await start({ db: { image: "db" } }, { ".patchlab/configuration.yaml": "services: [db]" });
  const refused = await user.create("--no-interactive");
  expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("start the service db") });
  for (const flag of ["--allow-untrusted-manifests", "--service=db"])
    expect((await servicesOf(user, flag)).services).toMatchObject([{ name: "db" }]);
});

test("a mistake in the compose file is named by its line, and an empty override is none", async () => {
  await using user = await start({ db: { image: "db" } }, { "compose.override.yaml": "" });
  expect((await previewBy(user, "--service=db")).services).toEqual(["db"]);
  user.write({ "compose.yaml": "services:\n\tdb: {}\n" });
  expect((await user.create("--dry-run", "--service=db")).stderr).toMatch(/compose.yaml: Tabs .* at line 2/);
});

test("anchors, !override and long numbers mean what they do to Compose, and a private override is left out", async () => {
  const main = `x-base: &base { image: db, env_file: ../outside, profiles: [rare] }
services:
  web: { <<: *base, environment: &shared { N: 12345678901234567890 }, ports: ["80:80"] }
  db: { <<: *base, environment: *shared, ports: ["80:80"], volumes: ["data:/data"] }
volumes:
  data:
---
services: { db: { ports: !override ["81:81"] } }
`;
  await using user = await start({}, { "compose.yaml": main, ".gitignore": "*.override.*" });
  user.write({ "../outside": "A=1", "compose.override.yaml": "services: { db: { environment: [B=private] } }" });
  const [{ environment, ports }] = (await servicesOf(user, "--service=db")).services;
  expect([environment, ports]).toEqual([{ N: "12345678901234567890" }, [{ port: 81, published: 81 }]]);
});
