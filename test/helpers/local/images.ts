import { rmSync } from "node:fs";
import { join } from "node:path";
import type { ImageRecipe, ImageRequest, ImageSummary, Images } from "../../../src/engine/images.ts";
import { contentHash } from "../../../src/support/hash.ts";
import { stateFolder } from "../../../src/support/paths.ts";
import { appendLog, namesIn, readRecord, writeRecord } from "./store.ts";

export interface LocalImage extends Omit<ImageSummary, "isOwn"> {
  readonly stateFolder: string;
  readonly home: string;
  readonly environment: Readonly<Record<string, string>>;
}

export function imageFolder(engineFolder: string, name: string): string {
  return join(engineFolder, "images", name);
}

/** Nothing is installed: of a recipe's steps, only the variables count. Programs are the host's. */
export function localImages(engineFolder: string, isInUse: (name: string) => boolean): Images {
  const read = (name: string) => readRecord<LocalImage>(imageFolder(engineFolder, name));
  const all = () => namesIn(join(engineFolder, "images")).flatMap((name) => read(name) ?? []);
  const nameOf = ({ base, systemPackages, recipe }: ImageRequest) =>
    `patchlab-tool:${contentHash([base, systemPackages, recipe.contentKey, recipe.home])}`;
  return {
    nameOf: async (request) => nameOf(request),
    async ensure(request, { forceRebuild }) {
      const name = nameOf(request);
      if (read(name) && !forceRebuild) return name;
      appendLog(engineFolder, { action: "build", name });
      const { base, recipe } = request;
      writeRecord<LocalImage>(imageFolder(engineFolder, name), {
        name,
        kind: "tool",
        title: `${recipe.title} on ${base}`,
        builtOn: base,
        createdAt: new Date().toISOString(),
        bytes: 0,
        stateFolder: stateFolder(),
        home: recipe.home,
        environment: { USER: recipe.user, ...(await variablesOf(recipe, engineFolder)) },
      });
      return name;
    },
    has: async (name) => read(name) !== undefined,
    list: async () =>
      all()
        .sort((a, b) => Number(b.kind === "warm") - Number(a.kind === "warm"))
        .map(({ stateFolder: owner, home: _, environment: __, ...image }) => ({
          ...image,
          isOwn: owner === stateFolder(),
        })),
    async remove(name) {
      if (!read(name) || isInUse(name) || all().some(({ builtOn }) => builtOn === name)) return false;
      rmSync(imageFolder(engineFolder, name), { recursive: true });
      return true;
    },
    describeLeftovers: async () => undefined,
  };
}

async function variablesOf(recipe: ImageRecipe, scratchFolder: string): Promise<Record<string, string>> {
  const [steps = []] = await Array.fromAsync(
    recipe.installations({ architecture: "amd64", libc: "glibc" }, scratchFolder),
  );
  return Object.fromEntries(steps.flatMap((step) => (step.kind === "env" ? [[step.name, step.value]] : [])));
}
