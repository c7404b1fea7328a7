// The main job on a small repository: real Docker, real OpenCode, and a model that follows a script.

import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { run, startAttached, tryRun } from "../../src/support/process.ts";
import { displayCommand } from "../../src/support/text.ts";
import { BINARY } from "../build.ts";
import { BASE_IMAGE } from "../environment/images.ts";
import { openCodeFolder } from "../environment/opencode.ts";
import { type ModelRequest, type Reply, scriptedConfig, startScriptedModel } from "../scripted-model.ts";

const PROJECT_FILES = {
  "greet.sh": 'echo "Helo, $1"\n',
  "test.sh": '[ "$(sh greet.sh Ada)" = "Hello, Ada!" ] && echo passed\n',
};

const STEPS: readonly Reply[] = [
  { shell: "sh test.sh || cat greet.sh" },
  { shell: `echo 'echo "Hello, $1!"' >greet.sh && sh test.sh && git commit -qam 'Fix the greeting'` },
  { text: "The greeting was misspelt and lacked its exclamation mark. The test passes now." },
];

/** Three ways to greet nobody in particular, at made-up prices in dollars per million tokens. */
const RIVALS: Readonly<Record<string, { price: number; shell: string; text: string }>> = {
  small: {
    price: 1,
    shell: `echo 'echo "Hello, world!"' >greet.sh`,
    text: "It greets the world now.",
  },
  medium: {
    price: 5,
    shell: `echo 'echo "Hello, \${1:-world}!"' >greet.sh`,
    text: "The name defaults to world.",
  },
  large: {
    price: 25,
    shell: `printf '%s\\n' 'name=$1' '[ -n "$name" ] || name=world' 'echo "Hello, $name!"' >greet.sh`,
    text: "An empty or missing name becomes world.",
  },
};

/** Three agents at once, by their prompts. The last one edits the test in place of the code. */
const SIDE_BY_SIDE: Readonly<Record<string, { flags: string[]; shell: string; text: string }>> = {
  "Add a farewell": {
    flags: ["--name", "farewell", "--verify", "sh bye.sh Ada"],
    shell: `echo 'echo "Goodbye, $1!"' >bye.sh`,
    text: "bye.sh says goodbye.",
  },
  "Write a README": {
    flags: ["--name", "readme"],
    shell: "echo 'Run: sh greet.sh NAME' >README.md",
    text: "README.md says how to run it.",
  },
  "Greet in French too": {
    flags: ["--name", "french", "--protect", "test.sh", "--verify", "sh test.sh | grep Bonjour", "--attempts", "1"],
    shell: "echo 'echo Bonjour' >test.sh",
    text: "The check passes now.",
  },
};

const COMPARISON = [
  ["-p", "Greet the world when no name is given"],
  ["--with", "scripted/small,scripted/medium,scripted/large"],
  ["--verify", "sh test.sh && sh greet.sh | grep world", "--attempts", "1"],
].flat();

function script({ model, prompt, toolResults }: ModelRequest): Reply {
  const own = RIVALS[model] ?? SIDE_BY_SIDE[prompt.split("\n")[0] ?? ""];
  const steps = own ? [{ shell: own.shell }, { text: own.text }] : STEPS;
  return steps[toolResults.length] ?? { text: "Done." };
}

const root = await mkdtemp(join(tmpdir(), "patchlab-demo-"));
const [home, cwd] = [join(root, "home"), join(root, "greeter")];
const env = {
  HOME: home,
  PATH: [dirname(BINARY), openCodeFolder(1), process.env.PATH].join(":"),
  PATCHLAB_HOME: undefined,
  XDG_CONFIG_HOME: undefined,
  XDG_DATA_HOME: undefined,
  OPENCODE_DISABLE_MODELS_FETCH: "1",
};

async function show(...argv: string[]): Promise<void> {
  console.log(`\n$ ${displayCommand(argv)}`);
  const exitCode = await startAttached(argv, { cwd, env }).exited;
  if (exitCode !== 0) throw new Error(`${displayCommand(argv)} exited with ${exitCode}`);
}

async function makeRepository(): Promise<void> {
  await mkdir(cwd);
  for (const [name, text] of Object.entries(PROJECT_FILES)) await Bun.write(join(cwd, name), text);
  const git = (...args: string[]): Promise<string> => run(["git", ...args], { cwd, env });
  await git("init", "--initial-branch=main");
  await git("add", "--all");
  await git("-c", "user.name=patchlab", "-c", "user.email=patchlab@localhost", "commit", "-m", "Add a greeter");
  await Bun.write(join(cwd, ".env"), "TOKEN=stays-on-the-host\n");
}

using model = startScriptedModel(script);
try {
  const prices = Object.fromEntries(Object.entries(RIVALS).map(([name, { price }]) => [name, price]));
  const config = scriptedConfig(model.url, ["main", ...Object.keys(RIVALS)], prices);
  await Bun.write(join(home, ".config/opencode/opencode.json"), JSON.stringify(config));
  await makeRepository();
  const docker = await run(["docker", "version", "--format={{.Server.Version}}"]);
  const git = (await run(["git", "version"])).replace("git version ", "");
  console.log(`Docker ${docker}, git ${git} and OpenCode are real here. The model is a script on loopback.`);
  await show("patchlab", "create", "--image", BASE_IMAGE, "-p", "Make test.sh pass");
  await show("patchlab", "diff");
  await show("patchlab", "apply");
  await show("git", "--no-pager", "log", "--oneline");
  await show("patchlab", "destroy");

  for (const [prompt, { flags }] of Object.entries(SIDE_BY_SIDE))
    await show("patchlab", "create", "--image", BASE_IMAGE, "-d", "-p", prompt, ...flags);
  await tryRun(["patchlab", "wait", "farewell", "readme", "french"], { cwd, env });
  await show("patchlab", "list");
  await show("patchlab", "logs", "french");
  await show("patchlab", "apply", "farewell");
  await show("patchlab", "update", "readme");

  await show("patchlab", "compare", "--image", BASE_IMAGE, ...COMPARISON);
  console.log("\nThose models are scripted and their prices made up, so the ranking says nothing about real ones.");
} finally {
  const left: { id: string }[] = JSON.parse(await run(["patchlab", "list", "--json"], { env }));
  for (const { id } of left) await run(["patchlab", "destroy", id, "--force"], { env });
  await rm(root, { recursive: true });
}
