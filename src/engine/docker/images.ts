import { join } from "node:path";
import { PatchlabError } from "../../support/errors.ts";
import { lock } from "../../support/lock.ts";
import { stateFolder } from "../../support/paths.ts";
import { temporaryFolder } from "../../support/temporary.ts";
import { formatBytes, lastLines } from "../../support/text.ts";
import type { BuildOptions, ImageRequest, Images } from "../images.ts";
import { buildToolImage, imageNames } from "./build.ts";
import { freeBuildCache, listBuildCache, looseBuildCacheBytes } from "./build-cache.ts";
import type { DockerCommand } from "./command.ts";
import type { InspectedImage } from "./inventory.ts";
import { inspectImage, listImages } from "./inventory.ts";

const NOTABLE_BYTES = 1024 ** 2;

export function dockerImages(docker: DockerCommand): Images {
  return {
    async nameOf(request) {
      const base = await inspectImage(docker, request.base);
      return base && imageNames(request, base).tool;
    },
    ensure: (request, options) => ensureImage(docker, request, options),
    has: async (name) => (await inspectImage(docker, name)) !== undefined,
    list: () => listImages(docker),
    async remove(name) {
      const buildCache = await listBuildCache(docker);
      const isRemoved = await docker.succeeds(["rmi", name]);
      if (isRemoved) await freeBuildCache(docker, buildCache);
      return isRemoved;
    },
    // BuildKit's copies of the files that went into a build do not say whose they are.
    async describeLeftovers() {
      const bytes = await looseBuildCacheBytes(docker);
      if (bytes < NOTABLE_BYTES) return undefined;
      const size = formatBytes(bytes);
      return `Docker keeps ${size} of build cache, from patchlab's builds or others. To free it: docker builder prune`;
    },
  };
}

async function ensureImage(docker: DockerCommand, request: ImageRequest, options: BuildOptions): Promise<string> {
  const { events, forceRebuild } = options;
  const base = (await inspectImage(docker, request.base)) ?? (await pull(docker, request.base, options));
  const name = imageNames(request, base).tool;
  const lockPath = join(stateFolder(), "locks", name.replace(":", "-"));
  using _held = await lock(lockPath, () => events.info("Waiting for an image build"));
  if (!forceRebuild && (await inspectImage(docker, name))) return name;

  await using scratch = await temporaryFolder();
  const label = `Building the image for ${request.recipe.title} on ${request.base} (only this once)`;
  await events.step(label, () => buildToolImage({ ...options, docker, scratch: scratch.path }, request, base));
  return name;
}

async function pull(docker: DockerCommand, image: string, { events, signal }: BuildOptions): Promise<InspectedImage> {
  const { stderr } = await events.step(`Pulling ${image}`, () => docker.attempt(["pull", "--", image], { signal }));
  signal?.throwIfAborted();
  const pulled = await inspectImage(docker, image);
  if (pulled) return pulled;
  throw new PatchlabError(`Cannot pull ${image}\n${lastLines(stderr, 3)}`, {
    hints: ["Check the name and the network, or choose a base that the engine has with --image"],
  });
}
