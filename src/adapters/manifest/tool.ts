import { type ImageRecipe, runStep } from "../../engine/docker/build.ts";
import { quote } from "../../engine/docker/labels.ts";
import { UsageError } from "../../support/errors.ts";
import { outputLines } from "../../support/output.ts";
import type { Runner } from "../../support/runner.ts";
import { shellScript } from "../../support/runner.ts";
import { contentHash } from "../../support/text.ts";
import type { SessionRequest, ToolSession } from "../../tools/session.ts";
import type { Launch, Tool } from "../../tools/tool.ts";
import type { TurnEvent } from "../../tools/turn.ts";
import { saveArtifacts } from "./artifacts.ts";
import { parseManifest } from "./catalogue.ts";
import { type Credentials, noCredentials, readCredentials } from "./credentials.ts";
import type { Manifest, ManifestFile } from "./schema.ts";
import { homeOf, PROMPT_PLACEHOLDER } from "./schema.ts";
import shellManifest from "./shell.yaml" with { type: "text" };

/** Linux takes at most 128 KiB in one argument. */
const LONGEST_PROMPT_BYTES = 100 * 1024;
const MOVE_SCRIPT =
  'mkdir -p "$(dirname "$2")" && if [ -d "$1" ]; then cp -R "$1/." "$2"; else cp "$1" "$2"; fi && rm -rf "$1"';

export function shellTool(): Tool {
  return { ...manifestTool({ path: "shell.yaml", text: shellManifest }), needsOwnBaseImage: false };
}

export function manifestTool(file: ManifestFile): Tool {
  const manifest = parseManifest(file);
  return {
    name: manifest.name,
    version: `manifest ${contentHash(manifest).slice(0, 8)}`,
    defaultBaseImage: manifest.base_image,
    // Its install lines were written for that base.
    needsOwnBaseImage: true,
    image: imageRecipe(manifest),
    stateRoot: "/",
    async prepare(request) {
      requireSupport(manifest, request.launch);
      return setupOf(manifest, request, await readCredentials(manifest, file));
    },
    // A manifest's tool has no conversation ids. Having one selects its resume command.
    saveState: async (container, { tarPath }) =>
      (await saveArtifacts(container, manifest, tarPath)) ? { id: "latest" } : undefined,
  };
}

function imageRecipe(manifest: Manifest): ImageRecipe {
  const { install, environment } = manifest.dockerfile;
  const [user, home] = [manifest.image_user, homeOf(manifest)];
  const instructions = [
    ...Object.entries(environment).map(([name, value]) => `ENV ${name}=${quote(value)}`),
    ...install.map((line) => runStep(["sh", "-c", line])),
    ...(install.length > 0 ? [runStep(["chown", "-R", `${user}:`, home])] : []),
  ];
  return {
    title: manifest.display_name,
    contentKey: JSON.stringify(instructions),
    user,
    home,
    isPrebuilt: manifest.base_family === "prebuilt",
    check: manifest.validation?.command,
    async *installations() {
      yield { instructions, files: {} };
    },
  };
}

function requireSupport({ name, prompt_launch_command: promptCommand }: Manifest, launch: Launch): void {
  if (launch.model || launch.agent) {
    throw new UsageError(
      `The tool ${name} takes no model or profile from patchlab`,
      "Give it its own flag with --passthrough",
    );
  }
  if (promptCommand || (launch.mode !== "prompt" && launch.passthrough.length === 0)) return;
  throw new UsageError(
    `The tool ${name} takes neither -p nor --passthrough`,
    "Add prompt_launch_command to its manifest",
  );
}

function setupOf(manifest: Manifest, request: SessionRequest, credentials: Credentials): ToolSession {
  const { passthrough } = request.launch;
  let resumes = request.conversation !== undefined;
  return {
    hostPorts: [],
    usesProxy: true,
    credentials: credentials.secrets,
    withoutCredentials: () => ({ setup: setupOf(manifest, request, noCredentials()), leftOut: [...credentials.names] }),
    delivery: async () => ({ files: credentials.files, replaces: [], environment: credentials.environment }),
    async activate(sandbox) {
      for (const [from, to] of credentials.moves) await sandbox.text(shellScript(MOVE_SCRIPT, from, to));
    },
    interactiveCommand: async () => [...manifest.launch_command, ...passthrough],
    turn(sandbox, { prompt }) {
      if (Buffer.byteLength(prompt) > LONGEST_PROMPT_BYTES) {
        throw new UsageError(
          `The tool ${manifest.name} takes a prompt of at most 100 KiB`,
          "Pass large input with --context",
        );
      }
      const template = (resumes && manifest.prompt_resume_launch_command) || manifest.prompt_launch_command || [];
      resumes = true;
      return runCommand(sandbox, [
        ...template.map((word) => word.replaceAll(PROMPT_PLACEHOLDER, () => prompt)),
        ...passthrough,
      ]);
    },
  };
}

async function* runCommand(sandbox: Runner, argv: readonly string[]): AsyncIterable<TurnEvent> {
  const child = sandbox.start(argv);
  for await (const { stream, line } of outputLines(child))
    yield stream === "stdout" ? { kind: "raw", output: `${line}\n` } : { kind: "notice", message: line };
  yield { kind: "exit", code: await child.exited };
}
