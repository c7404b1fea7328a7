import { chmod, constants, copyFile, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as v from "valibot";
import { log, withProgress } from "../../cli/output/log.ts";
import { PatchlabError } from "../../support/errors.ts";
import { parseJson } from "../../support/json.ts";
import { lock } from "../../support/lock.ts";
import { stateFolder } from "../../support/paths.ts";
import { contentHash, lastLines } from "../../support/text.ts";
import { buildNetwork, trustSystemStore } from "./build-network.ts";
import type { Engine } from "./command.ts";
import { imageLabelInstruction, quote } from "./labels.ts";
import prepareBaseScript from "./scripts/prepare-base.sh" with { type: "text" };

export interface Platform {
  /** Docker's name for it, such as `amd64`. */
  readonly architecture: string;
  readonly libc: "glibc" | "musl";
}

/** Dockerfile instructions that run as root, and the host files that they copy, by their name in the context. */
export interface Installation {
  readonly instructions: readonly string[];
  readonly files: Readonly<Record<string, string>>;
}

export interface ImageRecipe {
  /** What the image holds, for people. */
  readonly title: string;
  /** Changes whenever the installations would give another result. */
  readonly contentKey: string;
  readonly user: string;
  readonly home: string;
  /** The base has git and the user already, and gets only the packages that are asked for. */
  readonly isPrebuilt?: boolean;
  /** Must succeed, as the user, in the finished image. */
  readonly check?: readonly string[];
  /** Ways to install the tool, best first. The first that builds is kept. */
  installations(platform: Platform, scratchFolder: string): AsyncIterable<Installation>;
}

export interface ImageOrder {
  readonly base: string;
  readonly systemPackages: readonly string[];
  /** The host's own authorities, as PEM, for the image to trust. */
  readonly certificates: readonly string[];
  readonly recipe: ImageRecipe;
}

export interface BuildOptions {
  readonly forceRebuild?: boolean;
  readonly signal?: AbortSignal;
}

export const IMAGE_REFERENCE = /^\w[\w./:@-]*$/;

const Description = v.object({ Id: v.string(), Architecture: v.string(), Size: v.number() });
export type ImageDescription = v.InferOutput<typeof Description>;

class BuildError extends PatchlabError {}

/** The name that the image has or would have. Nothing while the engine lacks the base. */
export async function imageName(engine: Engine, order: ImageOrder): Promise<string | undefined> {
  const base = await describeImage(engine, order.base);
  return base && namesOf(order, base).tool;
}

/** Returns the name of the image that holds the base and the tool, building it if the engine lacks it. */
export async function ensureImage(engine: Engine, order: ImageOrder, options: BuildOptions = {}): Promise<string> {
  const base = (await describeImage(engine, order.base)) ?? (await pull(engine, order.base, options.signal));
  const name = namesOf(order, base).tool;
  using _held = await lock(join(stateFolder(), "locks", name.replace(":", "-")), () =>
    log.info("Waiting for an image build"),
  );
  if (!options.forceRebuild && (await describeImage(engine, name))) return name;
  const scratch = await mkdtemp(join(tmpdir(), "patchlab-image-"));
  try {
    const label = `Building the image for ${order.recipe.title} on ${order.base} (only this once)`;
    await withProgress(label, () => buildTool({ engine, scratch, ...options }, order, base));
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
  return name;
}

export async function describeImage(engine: Engine, image: string): Promise<ImageDescription | undefined> {
  const json = await engine.inspect("image", image);
  return json === undefined ? undefined : parseJson(Description, json, "Docker's description of the image");
}

export function runStep(argv: readonly string[]): string {
  return `RUN ${JSON.stringify(argv)}`;
}

function prepareArguments({ recipe, systemPackages }: ImageOrder): string[] {
  return [recipe.user, recipe.home, recipe.isPrebuilt ? "prebuilt" : "complete", ...systemPackages];
}

function namesOf(order: ImageOrder, base: ImageDescription): { prepared: string; tool: string } {
  const prepared = contentHash([base.Id, prepareBaseScript, prepareArguments(order), order.certificates]);
  const tool = contentHash([prepared, order.recipe.contentKey, userInstructions(order.recipe)]);
  return { prepared: `patchlab-base:${prepared}`, tool: `patchlab-tool:${tool}` };
}

function userInstructions({ user, home, check }: ImageRecipe): string[] {
  return [
    "HEALTHCHECK NONE",
    // Set-up installs package managers there, as it has no root.
    `ENV HOME=${quote(home)} USER=${quote(user)} LANG=C.UTF-8 PATH=${quote(`${home}/.local/bin`)}:$PATH`,
    "ENV PATCHLAB_PATH=$PATH",
    `USER ${user}`,
    `WORKDIR ${quote(home)}`,
    ...(check ? [runStep(check)] : []),
  ];
}

interface Builder extends BuildOptions {
  readonly engine: Engine;
  readonly scratch: string;
}

async function buildTool(builder: Builder, order: ImageOrder, base: ImageDescription): Promise<void> {
  const { engine, scratch } = builder;
  const { recipe } = order;
  const { prepared, tool } = namesOf(order, base);
  if (builder.forceRebuild || !(await describeImage(engine, prepared)))
    await prepareBase(builder, order, base, prepared);

  const [isMusl, below] = await Promise.all([
    engine.succeeds(["run", "--rm", "--network=none", "--entrypoint=sh", prepared, "-c", "ls /lib/ld-musl-*"]),
    describeImage(engine, prepared),
  ]);
  const label = imageLabelInstruction("tool", `${recipe.title} on ${order.base}`, prepared, below?.Size ?? 0);
  let failure: unknown;
  for await (const way of recipe.installations(
    { architecture: base.Architecture, libc: isMusl ? "musl" : "glibc" },
    scratch,
  )) {
    try {
      const trust = order.certificates.length > 0 ? trustSystemStore() : [];
      const instructions = [`FROM ${prepared}`, ...trust, ...way.instructions, ...userInstructions(recipe), label];
      return await build(builder, tool, { ...way, instructions });
    } catch (error) {
      if (!(error instanceof BuildError)) throw error;
      log.debug(error.message);
      failure = error;
    }
  }
  throw failure;
}

async function prepareBase(builder: Builder, order: ImageOrder, base: ImageDescription, name: string): Promise<void> {
  const script = join(builder.scratch, "prepare-base.sh");
  const certificates = join(builder.scratch, "certificates");
  await Bun.write(script, prepareBaseScript);
  await Bun.write(certificates, order.certificates.map((pem) => `${pem}\n`).join(""));
  const instructions = [
    `FROM ${order.base}`,
    "USER root",
    "COPY script /opt/patchlab/prepare-base.sh",
    "COPY certificates /opt/patchlab/own-certificates",
    runStep(["sh", "/opt/patchlab/prepare-base.sh", ...prepareArguments(order)]),
    imageLabelInstruction("base", order.base, order.base, base.Size),
  ];
  await build(builder, name, { instructions, files: { script, certificates } });
}

async function build(builder: Builder, name: string, { instructions, files }: Installation): Promise<void> {
  const { engine, scratch, signal } = builder;
  const context = await mkdtemp(join(scratch, "context-"));
  const { flags: networkFlags, env, connect, redact } = await buildNetwork(engine);
  await Bun.write(join(context, "Dockerfile"), `${instructions.map(connect).join("\n")}\n`);
  for (const [file, source] of Object.entries(files)) {
    await copyFile(source, join(context, file), constants.COPYFILE_FICLONE);
    // The image keeps the mode, and whatever the host's umask, its user is not the file's owner.
    await chmod(join(context, file), 0o755);
  }
  const flags = ["--force-rm", `--tag=${name}`, ...networkFlags, ...(builder.forceRebuild ? ["--no-cache"] : [])];
  const { exitCode, stdout, stderr } = await engine.attempt(["build", ...flags, context], { signal, env });
  signal?.throwIfAborted();
  if (exitCode === 0) return;
  const output = `${stdout}${stderr.replace(/^DEPRECATED: The legacy builder.*?\n\n/s, "")}`;
  throw new BuildError(`The image did not build. Its last lines:\n${lastLines(redact(output), 25)}`, {
    hints: ["Check the engine's network access, or choose a Debian or Alpine base with --image"],
  });
}

async function pull(engine: Engine, image: string, signal?: AbortSignal): Promise<ImageDescription> {
  const { stderr } = await withProgress(`Pulling ${image}`, () => engine.attempt(["pull", "--", image], { signal }));
  signal?.throwIfAborted();
  const pulled = await describeImage(engine, image);
  if (pulled) return pulled;
  throw new PatchlabError(`Cannot pull ${image}\n${lastLines(stderr, 3)}`, {
    hints: ["Check the name and the network, or choose a base that the engine has with --image"],
  });
}
