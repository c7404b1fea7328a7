import { chmod, constants, copyFile, mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { PatchlabError } from "../../../support/errors.ts";
import { contentHash } from "../../../support/hash.ts";
import { lastLines } from "../../../support/text.ts";
import { trace } from "../../../support/trace.ts";
import type { ImageRequest, Platform } from "../../images.ts";
import type { InspectedImage } from "../inventory.ts";
import { inspectImage } from "../inventory.ts";
import prepareBaseScript from "../scripts/prepare-base.sh" with { type: "text" };
import type { Builder } from "./builder.ts";
import type { Dockerfile } from "./dockerfile.ts";
import { labelInstruction, toDockerfile, userInstructions } from "./dockerfile.ts";
import { buildNetwork, trustSystemStore } from "./network.ts";
import { stageParts } from "./parts.ts";

class BuildError extends PatchlabError {}

/** Named after their content. The prepared base is shared by all tools. */
export function imageNames(request: ImageRequest, base: InspectedImage): { prepared: string; tool: string } {
  const { certificates, parts = [] } = request;
  const prepared = contentHash([base.Id, prepareBaseScript, prepareArguments(request), certificates, ...parts]);
  const tool = contentHash([prepared, request.recipe.contentKey, userInstructions(request.recipe)]);
  return { prepared: `patchlab-base:${prepared}`, tool: `patchlab-tool:${tool}` };
}

export async function buildToolImage(builder: Builder, request: ImageRequest, base: InspectedImage): Promise<void> {
  const { docker, scratch, forceRebuild } = builder;
  const { recipe } = request;
  const { prepared, tool } = imageNames(request, base);
  if (forceRebuild || !(await inspectImage(docker, prepared))) await prepareBase(builder, request, base);

  const [isMusl, below] = await Promise.all([
    docker.succeeds(["run", "--rm", "--network=none", "--entrypoint=sh", prepared, "-c", "ls /lib/ld-musl-*"]),
    inspectImage(docker, prepared),
  ]);
  const platform: Platform = { architecture: base.Architecture, libc: isMusl ? "musl" : "glibc" };
  const start = [`FROM ${prepared}`, ...(request.certificates.length > 0 ? trustSystemStore() : [])];
  const end = [
    ...userInstructions(recipe),
    labelInstruction("tool", `${recipe.title} on ${request.base}`, { name: prepared, bytes: below?.Size ?? 0 }),
  ];
  let failure: BuildError | undefined;
  try {
    for await (const steps of recipe.installations(platform, scratch)) {
      const { instructions, files } = toDockerfile(steps);
      try {
        return await build(builder, tool, { instructions: [...start, ...instructions, ...end], files });
      } catch (error) {
        if (!(error instanceof BuildError)) throw error;
        trace(error.message);
        failure = error;
      }
    }
  } catch (error) {
    // The next way could not even be tried, so the reason for needing it matters too.
    if (failure) builder.events.warn(failure.message);
    throw error;
  }
  throw failure;
}

function prepareArguments({ recipe, systemPackages }: ImageRequest): string[] {
  return [recipe.user, recipe.home, recipe.isPrebuilt ? "prebuilt" : "complete", ...systemPackages];
}

async function prepareBase(builder: Builder, request: ImageRequest, base: InspectedImage): Promise<void> {
  const script = join(builder.scratch, "prepare-base.sh");
  const certificates = join(builder.scratch, "certificates");
  await Bun.write(script, prepareBaseScript);
  await Bun.write(certificates, request.certificates.map((pem) => `${pem}\n`).join(""));
  const parts = await stageParts(builder, request.base, request.parts ?? []);
  const systemPackages = [...new Set([...request.systemPackages, ...parts.systemPackages])];
  const { instructions, files } = toDockerfile([
    { kind: "copy", hostPath: script, path: "/opt/patchlab/prepare-base.sh" },
    { kind: "copy", hostPath: certificates, path: "/opt/patchlab/own-certificates" },
    { kind: "run", argv: ["sh", "/opt/patchlab/prepare-base.sh", ...prepareArguments({ ...request, systemPackages })] },
  ]);
  const label = labelInstruction("base", request.base, { name: request.base, bytes: base.Size });
  await build(builder, imageNames(request, base).prepared, {
    instructions: [`FROM ${request.base}`, "USER root", ...instructions, ...parts.instructions, label],
    files: { ...files, ...parts.files },
  });
}

async function build(builder: Builder, name: string, { instructions, files }: Dockerfile): Promise<void> {
  const { docker, scratch, signal } = builder;
  const context = await mkdtemp(join(scratch, "context-"));
  const { buildEnvironment } = (await docker.facts()).dialect;
  const [{ flags: networkFlags, env, connect, redact }, ownFlags] = await Promise.all([
    buildNetwork(docker, { ...process.env, ...buildEnvironment }),
    compressionFlags(builder),
  ]);
  await Bun.write(join(context, "Dockerfile"), `${instructions.map(connect).join("\n")}\n`);
  for (const [file, source] of Object.entries(files)) {
    await copyFile(source, join(context, file), constants.COPYFILE_FICLONE);
    // The image keeps the mode, and whatever the host's umask, its user is not the file's owner.
    await chmod(join(context, file), 0o755);
  }
  const flags = [`--tag=${name}`, ...networkFlags, ...(builder.forceRebuild ? ["--no-cache"] : [])];
  const { exitCode, stdout, stderr } = await docker.build([...flags, ...ownFlags, context], { signal, env });
  signal?.throwIfAborted();
  if (exitCode === 0) return;
  // On the containerd store, of two builds that give the same name at once, one fails.
  if (!builder.forceRebuild && (await inspectImage(docker, name))) return;
  const output = `${stdout}${stderr.replace(/^DEPRECATED: The legacy builder.*?\n\n/s, "")}`;
  throw new BuildError(`The image did not build. Its last lines:\n${lastLines(redact(output), 25)}`, {
    hints: ["Check the engine's network access, or choose a Debian or Alpine base with --image"],
  });
}

/** BuildKit compresses on the containerd store, which takes several times as long as the rest of the build. */
async function compressionFlags({ docker }: Builder): Promise<string[]> {
  const usesBuildKit = process.env.DOCKER_BUILDKIT !== "0" && (await docker.succeeds(["buildx", "version"]));
  return usesBuildKit && (await docker.facts()).hasContainerdStore
    ? ["--output=type=image,compression=uncompressed"]
    : [];
}
