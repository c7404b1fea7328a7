import { expect, test } from "bun:test";
import { resolveProfile } from "../../src/profiles/profiles.ts";
import { User, writeFiles } from "../helpers/user.ts";

test("resolves a profile to its orchestrator and its model", async () => {
  using user = new User();
  writeFiles(user.openCodeConfig, {
    "opencode.json": {
      agent: {
        "sdd-orchestrator": { variant: "" },
        "sdd-orchestrator-cheap": { model: "a/b:c", variant: "low" },
        "sdd-orchestrator-env": { model: "{env:MODEL}" },
      },
    },
    "opencode.jsonc": { agents: { "sdd-orchestrator-native": { model: "a/b#high" } } },
  });
  const resolve = (name) => resolveProfile(name, { ...user.env, MODEL: "x/y" });
  expect(await resolve("default")).toEqual({ agent: "sdd-orchestrator", model: undefined });
  expect(await resolve("Cheap")).toEqual({ agent: "sdd-orchestrator-cheap", model: "a/b:c#low" });
  expect((await resolve("native")).model).toBe("a/b#high");
  expect((await resolve("env")).model).toBe("x/y");
  await expect(resolve("dear")).rejects.toMatchObject({
    exitCode: 2,
    hints: ["The profiles are default, cheap, env, native"],
  });
});
