import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { LocalUser } from "../helpers/local-user.ts";
import { manifest } from "../helpers/manifest.ts";
import { webServer } from "../proxy/fixture.ts";

test("a repository that widens access is refused without a terminal, until each flag is given", async () => {
  await using user = await LocalUser.start();
  using server = webServer();
  user.env.DATABASE_URL = "from-the-host";
  user.write({
    ".patchlab/tools/echo.yaml": manifest({}),
    ".patchlab/configuration.yaml": `default_tool: echo\nhost_ports: [${server.port}]\n`,
    ".patchlab.json": { environment_variables: ["DATABASE_URL"] },
  });
  const refused = await user.create("--no-interactive");
  expect(refused.exitCode).toBe(1);
  for (const text of [
    "start the tool echo",
    `reach port ${server.port}`,
    "read your variable DATABASE_URL",
    "--allow-untrusted-default-tool --allow-untrusted-manifests",
  ]) {
    expect(refused.stderr).toContain(text);
  }
  expect((await user.create("--no-interactive", "--allow-untrusted-manifests")).exitCode).toBe(1);
  await user.idle("--allow-untrusted-manifests", "--allow-untrusted-default-tool");
  expect(await user.inside("echo $USER $DATABASE_URL")).toBe("node from-the-host");
});

test.each(["~/private", "../../link", "../../folder"])(
  "a trusted repository's manifest still cannot copy %s",
  async (host) => {
    await using user = await LocalUser.start();
    user.writeHome({ private: "secret" });
    user.write({
      ".patchlab/tools/echo.yaml": manifest({
        authentication: { method: "file_copy", copies: [{ host, container: "~/x" }] },
      }),
      "folder/file": "",
    });
    for (const link of ["link", "folder/link"]) symlinkSync(join(user.home, "private"), join(user.project, link));
    const result = await user.run([
      user.binary,
      "create",
      "--no-interactive",
      "--tool=echo",
      "--allow-untrusted-manifests",
    ]);
    expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("may copy only from inside it") });
    expect([user.archives(), user.containers()]).toEqual([[], []]);
  },
);
