import type { ImageRecipe, InstallStep } from "../../engine/images.ts";
import { UsageError } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import { contentHash } from "../../support/hash.ts";
import type { Child } from "../../support/process.ts";
import { shellScript } from "../../support/runner.ts";
import { outputLines } from "../../support/streams.ts";
import { nameList } from "../../support/text.ts";
import { NO_NETWORK_NEEDS } from "../../tools/network.ts";
import type { ManifestFile, ToolRequest } from "../../tools/registry.ts";
import type { ToolSession } from "../../tools/session.ts";
import type { PrepareRequest, Tool } from "../../tools/tool.ts";
import type { TurnEvent } from "../../tools/turn.ts";
import { DEFAULT_BASE_IMAGE } from "../shared/container.ts";
import { promptWithFiles } from "../shared/prompt.ts";
import { saveArtifacts } from "./artifacts.ts";
import { type Credentials, noCredentials, readCredentials } from "./credentials.ts";
import { withProvider } from "./provider.ts";
import type { Manifest } from "./schema.ts";
import { homeOf, PROMPT_PLACEHOLDER, parseManifest } from "./schema.ts";
import shellManifest from "./shell.yaml" with { type: "text" };

/** Linux takes at most 128 KiB in one argument. */
const LONGEST_PROMPT_BYTES = 100 * 1024;
const MOVE_SCRIPT =
  'mkdir -p "$(dirname "$2")" && if [ -d "$1" ]; then cp -R "$1/." "$2"; else cp "$1" "$2"; fi && rm -rf "$1"';

export function shellTool(request: ToolRequest, events: Events): Tool {
  return manifestTool({ path: "shell.yaml", text: shellManifest }, request, events);
}

export function manifestTool(file: ManifestFile, { name, packs }: ToolRequest, events: Events): Tool {
  if (packs.length > 0) throw new UsageError(`Packs are for the built-in OpenCode, not for the tool ${name}`);
  const manifest = parseManifest(file);
  let model: string | undefined;
  return {
    name: manifest.name,
    version: `manifest ${contentHash(manifest).slice(0, 8)}`,
    capabilities: {
      takesPrompt: manifest.prompt_launch_command !== undefined,
      takesProse: manifest.takes_prose ?? true,
      choosesModel: manifest.model_flag !== undefined,
      reportsUsage: false,
      canBeMetered: manifest.provider !== undefined,
    },
    defaultBaseImage: manifest.base_image ?? DEFAULT_BASE_IMAGE,
    // Its install lines were written for that base.
    needsOwnBaseImage: manifest.base_image !== undefined,
    image: imageRecipe(manifest),
    stateRoot: "/",
    async prepare(asked) {
      const { launch, conversation, keys } = asked;
      if (launch.agent !== undefined)
        throw new UsageError(`Profiles are for OpenCode, not for the tool ${name}`, "Choose a model with --model");
      model = launch.model ?? conversation?.model;
      const request = { ...asked, launch: { ...launch, model } };
      const credentials = await readCredentials(manifest, file, events);
      const session =
        keys === "copy"
          ? sessionOf(manifest, request, credentials)
          : { ...sessionOf(manifest, request, noCredentials()), leftOut: credentials.names };
      return withProvider(session, manifest, request, events);
    },
    // A manifest's tool has no conversation ids. Having one selects its resume command.
    saveState: async (container, { tarPath }) =>
      (await saveArtifacts(container, manifest, tarPath, events)) ? { id: "latest", model } : undefined,
  };
}

function imageRecipe(manifest: Manifest): ImageRecipe {
  const { install, environment } = manifest.dockerfile;
  const [user, home] = [manifest.image_user, homeOf(manifest)];
  const run = (...argv: string[]): InstallStep => ({ kind: "run", argv });
  const steps = [
    ...Object.entries(environment).map(([name, value]): InstallStep => ({ kind: "env", name, value })),
    ...install.map((line) => run("sh", "-c", line)),
    ...(install.length > 0 ? [run("chown", "-R", `${user}:`, home)] : []),
  ];
  return {
    title: manifest.display_name,
    contentKey: JSON.stringify(steps),
    user,
    home,
    isPrebuilt: manifest.base_family === "prebuilt",
    needsRoot: install.length > 0,
    check: manifest.validation?.command,
    async *installations() {
      yield steps;
    },
  };
}

function sessionOf(manifest: Manifest, request: PrepareRequest, credentials: Credentials): ToolSession {
  const { launch } = request;
  const flagsFor = (model: string | undefined): string[] => [
    ...(manifest.model_flag && model ? [manifest.model_flag, model] : []),
    ...launch.passthrough,
  ];
  let resumes = request.conversation !== undefined;
  return {
    needs: NO_NETWORK_NEEDS,
    credentials: credentials.secrets,
    leftOut: [],
    delivery: async () => ({ files: credentials.files, replaces: [], environment: credentials.environment }),
    async activate(sandbox) {
      for (const [from, to] of credentials.moves) await sandbox.text(shellScript(MOVE_SCRIPT, from, to));
    },
    interactiveCommand: async () => [...manifest.launch_command, ...flagsFor(launch.model)],
    async *turn(sandbox, turn) {
      const isProse = manifest.takes_prose ?? true;
      const prompt = isProse ? promptWithFiles(turn) : turn.prompt;
      if (!isProse && turn.files.length > 0)
        yield {
          kind: "notice",
          message: `A script gets no attachment. It finds the files at: ${nameList(turn.files)}`,
        };
      const template = (resumes && manifest.prompt_resume_launch_command) || manifest.prompt_launch_command || [];
      resumes = true;
      const flags = flagsFor(turn.model ?? launch.model);
      yield* outputOf(
        manifest.prompt_on_stdin
          ? sandbox.start([...template, ...flags], { input: prompt })
          : sandbox.start([...withPrompt(manifest, template, prompt), ...flags]),
      );
    },
  };
}

function withPrompt({ name }: Manifest, template: readonly string[], prompt: string): string[] {
  if (Buffer.byteLength(prompt) > LONGEST_PROMPT_BYTES)
    throw new UsageError(`The tool ${name} takes a prompt of at most 100 KiB`, "Pass large input with --context");
  return template.map((word) => word.replaceAll(PROMPT_PLACEHOLDER, () => prompt));
}

async function* outputOf(child: Child): AsyncIterable<TurnEvent> {
  for await (const { stream, lines } of outputLines(child)) {
    const text = lines.join("\n");
    if (lines.length === 0) yield { kind: "activity" };
    else yield stream === "stdout" ? { kind: "raw", output: `${text}\n` } : { kind: "notice", message: text };
  }
  yield { kind: "exit", code: await child.exited };
}
