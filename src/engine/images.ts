import { constants, copyFile, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as v from "valibot";
import { PatchlabError } from "../support/errors.ts";
import { parseJson } from "../support/json.ts";
import { lock } from "../support/lock.ts";
import { log, withProgress } from "../support/log.ts";
import { stateFolder } from "../support/paths.ts";
import { lastLines } from "../support/text.ts";
import type { Engine } from "./engine.ts";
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
  /** Ways to install the tool, best first. The first that builds is kept. */
  installations(platform: Platform, scratchFolder: string): AsyncIterable<Installation>;
}

const Description = v.object({ Id: v.string(), Architecture: v.string() });
type Description = v.InferOutput<typeof Description>;

class BuildError extends PatchlabError {}

/** Returns the name of the image that holds `base` and the tool, building it if the engine lacks it. */
export async function ensureImage(
  engine: Engine,
  base: string,
  recipe: ImageRecipe,
  signal?: AbortSignal,
): Promise<string> {
  const baseImage = (await describe(engine, base)) ?? (await pull(engine, base, signal));
  const key = contentHash([baseImage.Id, prepareBaseScript, recipe.user, recipe.home, recipe.contentKey]);
  const name = `patchlab-tool:${key}`;
  if (await describe(engine, name)) return name;

  using _held = await lock(join(stateFolder(), "locks", `image-${key}`), () => log.info("Waiting for an image build"));
  if (await describe(engine, name)) return name;
  const scratch = await mkdtemp(join(tmpdir(), "patchlab-image-"));
  try {
    const label = `Building the image for ${recipe.title} on ${base} (only this once)`;
    await withProgress(label, () => buildTool({ engine, scratch, signal }, { ...baseImage, name: base }, recipe, name));
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
  return name;
}

interface Builder {
  readonly engine: Engine;
  readonly scratch: string;
  readonly signal?: AbortSignal;
}

async function buildTool(
  builder: Builder,
  base: Description & { name: string },
  recipe: ImageRecipe,
  name: string,
): Promise<void> {
  const { user, home } = recipe;
  const prepared = `patchlab-base:${contentHash([base.Id, prepareBaseScript, user, home])}`;
  const script = join(builder.scratch, "prepare-base.sh");
  await Bun.write(script, prepareBaseScript);
  const prepare = [
    "COPY script /opt/patchlab/prepare-base.sh",
    runStep(["sh", "/opt/patchlab/prepare-base.sh", user, home]),
  ];
  await build(builder, prepared, { instructions: [`FROM ${base.name}`, "USER root", ...prepare], files: { script } });

  const probe = ["run", "--rm", "--network=none", "--entrypoint=sh", prepared, "-c", "ls /lib/ld-musl-*"];
  const libc = (await builder.engine.succeeds(probe)) ? "musl" : "glibc";
  const ending = [`ENV HOME=${quote(home)} USER=${quote(user)} LANG=C.UTF-8`, `USER ${user}`, `WORKDIR ${quote(home)}`];
  let failure: unknown;
  for await (const way of recipe.installations({ architecture: base.Architecture, libc }, builder.scratch)) {
    try {
      const instructions = [`FROM ${prepared}`, ...way.instructions, "HEALTHCHECK NONE", ...ending];
      return await build(builder, name, { ...way, instructions });
    } catch (error) {
      if (!(error instanceof BuildError)) throw error;
      log.debug(error.message);
      failure = error;
    }
  }
  throw failure;
}

async function build(
  { engine, scratch, signal }: Builder,
  name: string,
  { instructions, files }: Installation,
): Promise<void> {
  const context = await mkdtemp(join(scratch, "context-"));
  await Bun.write(join(context, "Dockerfile"), `${instructions.join("\n")}\n`);
  for (const [file, source] of Object.entries(files))
    await copyFile(source, join(context, file), constants.COPYFILE_FICLONE);
  const { exitCode, stdout, stderr } = await engine.attempt(["build", "--force-rm", `--tag=${name}`, context], {
    signal,
  });
  signal?.throwIfAborted();
  if (exitCode === 0) return;
  const output = `${stdout}${stderr.replace(/^DEPRECATED: The legacy builder.*?\n\n/s, "")}`;
  throw new BuildError(`The image did not build. Its last lines:\n${lastLines(output, 15)}`, {
    hints: ["Check the engine's network access, or choose a Debian or Alpine base with --image"],
  });
}

async function describe(engine: Engine, image: string): Promise<Description | undefined> {
  const json = await engine.inspect("image", image);
  return json === undefined ? undefined : parseJson(Description, json, "Docker's description of the image");
}

async function pull(engine: Engine, image: string, signal?: AbortSignal): Promise<Description> {
  const { stderr } = await withProgress(`Pulling ${image}`, () => engine.attempt(["pull", "--", image], { signal }));
  signal?.throwIfAborted();
  const pulled = await describe(engine, image);
  if (pulled) return pulled;
  throw new PatchlabError(`Cannot pull ${image}\n${lastLines(stderr, 3)}`, {
    hints: ["Check the name and the network, or choose a base that the engine has with --image"],
  });
}

export function runStep(argv: readonly string[]): string {
  return `RUN ${JSON.stringify(argv)}`;
}

/** A Dockerfile word that stays text. */
export function quote(text: string): string {
  return `"${text.replace(/["\\$]/g, "\\$&")}"`;
}

function contentHash(parts: readonly string[]): string {
  return Bun.SHA256.hash(JSON.stringify(parts), "hex").slice(0, 16);
}
