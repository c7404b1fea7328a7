// The repository's files that go into the build of a dev container. An image outlives the sandbox, so no secret does.

import { cp, lstat, mkdir } from "node:fs/promises";
import { join, posix } from "node:path";
import type { BaseBuild, BaseRecipe } from "../../engine/images.ts";
import { DEPENDENCY_FILE } from "../../project/dependency-files.ts";
import { readText, unlessMissing } from "../../support/files.ts";
import { contentHash } from "../../support/hash.ts";
import { Git } from "../../workspace/git/git.ts";
import { splitRecords, toText } from "../../workspace/git/paths.ts";
import { matcherOf } from "../../workspace/patterns.ts";
import { holdsLogin, isSecretFile, MAY_HOLD_LOGIN } from "../../workspace/scope.ts";

/** The context is often the whole repository, so only the dev container's own files and the manifests count. */
export async function builtBaseName(build: BaseBuild): Promise<string> {
  const { root, file, dockerfile } = build;
  const own = file.replace(/(\.devcontainer)(\/.*|\.json)$/, "$1");
  const context = dockerfile ? await buildFiles(build, dockerfile.context) : [];
  const inputs = [...(await buildFiles(build, own)), ...context.filter((path) => DEPENDENCY_FILE.test(path))];
  const hashes: string[][] = [];
  for (const path of inputs) {
    const isFile = (await lstat(join(root, path))).isFile();
    const hash = new Bun.CryptoHasher("sha256");
    if (isFile) for await (const chunk of Bun.file(join(root, path)).stream()) hash.update(chunk);
    hashes.push([path, hash.digest("hex")]);
  }
  return `patchlab-base:${contentHash([build, hashes])}`;
}

export function baseRecipeOf(build: BaseBuild): BaseRecipe {
  return {
    ...build,
    async copyFolder(folder, destination) {
      await mkdir(destination, { recursive: true });
      for (const path of await buildFiles(build, folder)) {
        const target = join(destination, posix.relative(`/${folder}`, `/${path}`));
        await cp(join(build.root, path), target, { verbatimSymlinks: true });
      }
    },
  };
}

/** What git tracks or would track there, from the root. */
async function buildFiles({ root, exclude = [] }: BaseBuild, folder: string): Promise<string[]> {
  const isExcluded = matcherOf(exclude);
  const flags = ["-z", "--cached", "--others", "--exclude-standard", "--deduplicate"];
  const listed = splitRecords(await new Git(root).bytes(["ls-files", ...flags, "--", `:(literal)${folder || "."}`]));
  const kept: string[] = [];
  for (const path of listed.map(toText).filter((path) => !isSecretFile(path) && !isExcluded(path))) {
    const status = await unlessMissing(lstat(join(root, path)));
    if (!status || status.isDirectory()) continue;
    if (!MAY_HOLD_LOGIN.test(path) || !holdsLogin((await readText(join(root, path))) ?? "")) kept.push(path);
  }
  return kept;
}
