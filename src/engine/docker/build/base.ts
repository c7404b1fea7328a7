// Builds an image that the repository describes: a dev container's, or a service's.

import { join, posix } from "node:path";
import { PatchlabError } from "../../../support/errors.ts";
import { lock } from "../../../support/lock.ts";
import { stateFolder } from "../../../support/paths.ts";
import { type RunResult, tryRun } from "../../../support/process.ts";
import { temporaryFolder } from "../../../support/temporary.ts";
import { lastLines } from "../../../support/text.ts";
import type { BaseRecipe, BuildOptions } from "../../images.ts";
import type { DockerCommand } from "../command.ts";
import { type InspectedImage, inspectImage } from "../inventory.ts";
import type { Builder } from "./builder.ts";
import { imageLabels } from "./dockerfile.ts";

export async function ensureBuiltBase(
  docker: DockerCommand,
  name: string,
  recipe: BaseRecipe,
  options: BuildOptions,
): Promise<InspectedImage> {
  const { events, forceRebuild, signal } = options;
  const lockPath = join(stateFolder(), "locks", name.replace(":", "-"));
  using _held = await lock(lockPath, () => events.info("Waiting for an image build"));
  const present = forceRebuild ? undefined : await inspectImage(docker, name);
  if (present) return present;

  await using scratch = await temporaryFolder();
  const builder = { ...options, docker, scratch: scratch.path };
  const { exitCode, stdout, stderr } = await events.step(
    `Building the image of ${recipe.file || "the repository"}`,
    () => (recipe.features ? buildWithFeatures(builder, name, recipe) : buildDockerfile(builder, name, recipe)),
  );
  signal?.throwIfAborted();
  const built = exitCode === 0 ? await inspectImage(docker, name) : undefined;
  if (built) return built;
  throw new PatchlabError(`The image did not build. Its last lines:\n${lastLines(`${stdout}${stderr}`, 25)}`, {
    hints: ["Its build gets no secret file and none that git ignores. To go without it, choose a base with --image"],
  });
}

/** The Dockerfile is the repository's, so it gets neither the host's network nor the login of its web proxy. */
async function buildDockerfile(builder: Builder, name: string, recipe: BaseRecipe): Promise<RunResult> {
  const { text = "", context = "", target, args = {} } = recipe.dockerfile ?? {};
  const [dockerfile, folder] = [join(builder.scratch, "Dockerfile"), join(builder.scratch, "context")];
  await Bun.write(dockerfile, text);
  await recipe.copyFolder(context, folder);
  const flags = [
    `--file=${dockerfile}`,
    `--tag=${name}`,
    ...(target ? [`--target=${target}`] : []),
    ...Object.entries(args).map(([key, value]) => `--build-arg=${key}=${value}`),
    ...sharedFlags(builder, recipe),
  ];
  return builder.docker.build([...flags, folder], { signal: builder.signal });
}

/** The CLI gets a file of our own that holds only an image and the features, so it can do nothing else. */
async function buildWithFeatures(builder: Builder, name: string, recipe: BaseRecipe): Promise<RunResult> {
  const { docker, scratch, signal } = builder;
  const image = recipe.image ?? `${name}-plain`;
  const plain = recipe.dockerfile && (await buildDockerfile(builder, image, recipe));
  if (plain && plain.exitCode !== 0) return plain;

  const workspace = join(scratch, "workspace");
  const folder = join(workspace, ".devcontainer");
  const features: { features: object } = JSON.parse(recipe.features ?? "");
  for (const local of Object.keys(features.features).filter((address) => address.startsWith("./")))
    await recipe.copyFolder(posix.join(posix.dirname(recipe.file), local), join(folder, local));
  await Bun.write(join(folder, "devcontainer.json"), JSON.stringify({ ...features, image }));
  const flags = [`--workspace-folder=${workspace}`, `--image-name=${name}`, ...sharedFlags(builder, recipe)];
  const env = { ...docker.env, ...(await docker.facts()).dialect.buildEnvironment };
  const argv = ["devcontainer", "build", `--docker-path=${docker.program}`, ...flags];
  const result = await tryRun(argv, { cwd: workspace, env, signal });
  if (plain) await docker.attempt(["rmi", "--no-prune", image]);
  return result;
}

function sharedFlags({ forceRebuild }: Builder, { root, file }: BaseRecipe): string[] {
  const labels = imageLabels("base", join(root, file), { name: "", bytes: 0 });
  return [...labels.map(([key, value]) => `--label=${key}=${value}`), ...(forceRebuild ? ["--no-cache"] : [])];
}
