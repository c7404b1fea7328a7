import { expect, test } from "bun:test";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { LocalUser } from "../helpers/local-user.ts";

test.each(["home", "project"])("the %s folder's configuration may end in .yml, but not exist twice", async (place) => {
  await using user = await LocalUser.start();
  const write = (files) => (place === "home" ? user.writeHome(files) : user.write(files));
  write({ ".patchlab/configuration.yml": "network: locked" });
  expect((await user.create("--no-interactive")).stderr).toContain("The network is locked");

  write({ ".patchlab/configuration.yaml": "" });
  expect(await user.create("--dry-run")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/Both \S+\.yaml and \S+\.yml exist\s+Move their settings/),
  });

  const long = join(user[place], ".patchlab/configuration.yaml");
  rmSync(long);
  symlinkSync("configuration.yml", long);
  await user.succeed("create", "--dry-run");
});
