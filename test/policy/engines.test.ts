import { expect, test } from "bun:test";
import { join } from "node:path";
import { LocalUser } from "../helpers/local-user.ts";

const CONFIGURATION = ".patchlab/configuration.yaml";

test("the flag chooses the engine over the user's setting, and a sandbox stays where it was made", async () => {
  await using user = await LocalUser.start();
  const other = { host: join(user.root, "other") };
  user.env.OTHER_ENGINE = other.host;
  user.writeHome({ [CONFIGURATION]: "engine: other" });
  const [set, flagged] = [await user.plain(), await user.plain("--engine=local")];
  user.writeHome({ [CONFIGURATION]: "" });
  expect([(await user.inspect(set)).engine, (await user.inspect(flagged)).engine]).toEqual([
    other,
    user.engine.address,
  ]);

  await user.succeed("gc", "--older-than=0", "--engine=other");
  expect(await user.succeed("images", "--json", "--engine=other")).toBe("[]");
  expect(await user.succeed("images", "--json")).not.toBe("[]");
});

test("a wrong engine is refused before anything is made, and so is a repository's choice", async () => {
  await using user = await LocalUser.start();
  const refusal = async (...flags: string[]) => {
    const { exitCode, stderr } = await user.create("--no-interactive", ...flags);
    return `${exitCode} ${stderr}`;
  };
  expect(await refusal("--engine=locl")).toMatch(/^2 .*no engine named locl\s+The engines are local, other/);
  user.writeHome({ [CONFIGURATION]: "\nengine: locl" });
  expect(await refusal()).toMatch(/^1 .*configuration.yaml:2: engine: expected one of local, other/);
  user.writeHome({ [CONFIGURATION]: "runtime: --privileged" });
  expect(await refusal()).toMatch(/^1 .*runtime: expected a runtime's name/);

  user.writeHome({ [CONFIGURATION]: "" });
  for (const line of ["engine: other", "runtime: runc", "engine_configuration: {}"]) {
    user.write({ [CONFIGURATION]: line });
    expect(await refusal()).toMatch(/^1 .*a repository cannot choose the engine/);
  }
  expect([user.archives(), user.engine.containers()]).toEqual([[], []]);
});
