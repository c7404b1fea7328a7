import { expect, test } from "bun:test";
import { createToolRegistry } from "../../src/adapters/registry.ts";
import { runTask } from "../../src/runs/run.ts";
import { PLAIN_OPTIONS, resolveSpec } from "../../src/sandbox/spec/resolve.ts";
import { NO_EVENTS } from "../helpers/app.ts";
import { SCRIPTED_TOOL } from "../helpers/local/tool.ts";
import { LocalUser } from "../helpers/local-user.ts";

/** Makes this process the user's until it is disposed of. */
function actAs({ home, model }: LocalUser) {
  const variables = { PATCHLAB_HOME: home, SCRIPTED_MODELS: model.url };
  Object.assign(process.env, variables);
  return {
    [Symbol.dispose]() {
      for (const name of Object.keys(variables)) delete process.env[name];
    },
  };
}

// In this process, because the command line always allows minutes for the preparation.
test("a run whose sandbox is never ready times out, and leaves nothing behind", async () => {
  await using user = await LocalUser.start();
  using _acting = actAs(user);
  const engines = { kinds: [], currentAddress: async () => user.engine.address, open: () => user.engine };
  const app = { engines, tools: createToolRegistry([SCRIPTED_TOOL]), events: NO_EVENTS };
  const spec = await resolveSpec(app, {
    ...PLAIN_OPTIONS,
    sources: [{ path: user.project }],
    installs: true,
    setupCommand: "sleep 1000",
  });
  const { report } = await runTask(
    { app, events: NO_EVENTS, interruption: new AbortController().signal },
    { kind: "new", spec },
    {
      prompt: "Hello",
      promptFiles: [],
      candidates: [{}],
      launch: { mode: "prompt", passthrough: [] },
      network: { hostPorts: [] },
      context: {},
      rules: { attempts: 1, caps: {}, preparationMs: 2000 },
    },
  );
  expect(report).toMatchObject({
    id: null,
    status: "timed out",
    exitCode: 124,
    error: "The sandbox was not ready after 2s",
  });
  expect([user.model.requests, user.archives(), user.containers()]).toEqual([[], [], []]);
  expect(await user.git("branch", "--list", "patchlab/*")).toBe("");
});
