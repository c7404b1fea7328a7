import { join } from "node:path";
import { lock } from "../../support/lock.ts";
import { stateFolder } from "../../support/paths.ts";
import { temporaryFolder } from "../../support/temporary.ts";
import { formatBytes } from "../../support/text.ts";
import type { BuildOptions, ImageRequest, Images } from "../images.ts";
import { ensureBuiltBase } from "./build/base.ts";
import { buildToolImage, imageNames } from "./build/build.ts";
import { freeBuildCache, listBuildCache, looseBuildCacheBytes } from "./build/cache.ts";
import { ensurePulled } from "./build/pull.ts";
import type { DockerCommand } from "./command.ts";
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
    async push(name, reference, { signal }) {
      await docker.text(["tag", name, reference]);
      try {
        await docker.text(["push", reference], { signal });
      } finally {
        await docker.attempt(["rmi", reference]);
      }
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
  const { base: baseName, baseRecipe } = request;
  const base = await (baseRecipe
    ? ensureBuiltBase(docker, baseName, baseRecipe, options)
    : ensurePulled(docker, baseName, options));
  const name = imageNames(request, base).tool;
  const lockPath = join(stateFolder(), "locks", name.replace(":", "-"));
  using _held = await lock(lockPath, () => events.info("Waiting for an image build"));
  if (!forceRebuild && (await inspectImage(docker, name))) return name;

  await using scratch = await temporaryFolder();
  const label = `Building the image for ${request.recipe.title} on ${request.base} (only this once)`;
  await events.step(label, () => buildToolImage({ ...options, docker, scratch: scratch.path }, request, base));
  return name;
}
