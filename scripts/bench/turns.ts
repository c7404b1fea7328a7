// One prompt with one tool call, in a sandbox and on the host.

import { join } from "node:path";
import type { Agent } from "../../src/adapters/agent/agent.ts";
import { TOOL_FOLDER } from "../../src/engine/images.ts";
import { serveAgents } from "../agent-packages.ts";
import { BINARY } from "../build.ts";
import { BASE_IMAGE } from "../environment/images.ts";
import type { Major } from "../environment/opencode.ts";
import { BenchUser } from "./bench-user.ts";
import { TREES } from "./materials.ts";
import type { Contender, Row, Target } from "./measure.ts";
import { duration, race } from "./measure.ts";

const KEY = "a-key-that-is-made-up-for-the-benchmark";
const PROMPT = "Edit the Makefile";
/** An agent's own time varies by more than a floor from one run to the next. */
const ROUNDS = 11;

export async function* openCodeTurns(major: Major): AsyncIterable<Row> {
  await using user = await BenchUser.in(TREES.small, major);
  await user.warm();
  const onHost = ["opencode", "run", ...(major === 2 ? ["--standalone"] : []), PROMPT];
  yield await compareTurns(user, `OpenCode ${major}`, onHost, [], { must: 2.5, aim: 1 });
}

export async function* agentTurns(agent: Agent, hostArguments: readonly string[]): AsyncIterable<Row> {
  await using user = await BenchUser.in(TREES.small);
  await using registry = serveAgents();
  Object.assign(user.env, {
    BUN_CONFIG_REGISTRY: registry.url.origin,
    ANTHROPIC_BASE_URL: new URL(user.model.url).origin,
    ANTHROPIC_API_KEY: KEY,
    OPENAI_API_KEY: KEY,
  });
  await Bun.write(join(user.home, ".codex/config.toml"), codexConfig(user.model.url));
  const tool = `--tool=${agent.name}`;
  await user.run(BINARY, "warm", "--image", BASE_IMAGE, tool);
  // The host gets the very files that the image has.
  const id = await user.run(...user.createCommand(tool, "--no-interactive"));
  await user.run("docker", "cp", `patchlab-${id}:${TOOL_FOLDER}`, join(user.home, "agent"));
  await user.destroyAll();
  const [program = "", ...rest] = hostArguments;
  // Claude Code takes full permissions from root only when it is told that it is in a sandbox.
  const onHost = ["env", "IS_SANDBOX=1", `CODEX_API_KEY=${KEY}`, join(user.home, "agent", program), ...rest, PROMPT];
  yield await compareTurns(user, agent.displayName, onHost, [tool], { must: 3, aim: 1.5 });
}

async function compareTurns(
  user: BenchUser,
  name: string,
  hostCommand: readonly string[],
  flags: readonly string[],
  target: Target,
): Promise<Row> {
  const onHost: Contender = {
    work: () => user.run(...hostCommand),
    async after() {
      if (!(await user.run("git", "diff", "--", "Makefile"))) throw new Error(`${name} did no work on the host`);
      await user.run("git", "checkout", "--quiet", "--", "Makefile");
    },
  };
  // The host's agent has run before, as anybody's has.
  await race(1, { onHost });
  const { floor, host, ours } = await race(ROUNDS, {
    floor: user.floor,
    host: onHost,
    ours: user.creating("-p", PROMPT, ...flags),
  });
  return {
    work: `One prompt, ${name}`,
    measured: `${duration(ours)} against ${duration(host)}; floor ${duration(floor)}`,
    score: { value: (ours - host) / floor, unit: "floors more than on the host", target },
  };
}

/** As in a sandbox. Otherwise the host's Codex would spend seconds on plugins and a WebSocket that are not there. */
function codexConfig(url: string): string {
  return `model = "main"
model_provider = "scripted"
analytics.enabled = false
features.plugins = false
model_providers.scripted = { name = "Scripted", env_key = "OPENAI_API_KEY", base_url = "${url}" }
`;
}
