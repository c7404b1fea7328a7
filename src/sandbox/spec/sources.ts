import { resolve } from "node:path";
import type { ProjectSettings, SourceOption } from "../../config/project-settings.ts";
import { readProjectSettings } from "../../config/project-settings.ts";
import type { Events } from "../../support/events.ts";
import { isInside } from "../../support/files.ts";
import { finishInterruptedApply } from "../../workspace/apply/transaction.ts";
import type { Source } from "../../workspace/repository.ts";
import { findSource } from "../../workspace/repository.ts";
import type { MountedSource } from "./layout.ts";

export interface FoundSources {
  readonly sources: readonly (Source & MountedSource)[];
  /** The one that lists the sources comes first. */
  readonly settings: readonly ProjectSettings[];
  /** Listed sources that lie outside the folder that lists them. */
  readonly outside: readonly string[];
}

/** The folders that the user names, else those that `.patchlab.json` lists, else the current one. */
export async function resolveSources(named: readonly SourceOption[], events: Events): Promise<FoundSources> {
  const here = named.length === 0 ? await readProjectSettings(process.cwd(), events) : undefined;
  const listed = [named, here?.sources ?? []].find((list) => list.length > 0) ?? [{ path: "." }];
  const sources = await Promise.all(
    listed.map(async ({ path, mount }: SourceOption) => ({ ...(await findWholeSource(path, events)), mount })),
  );
  const folders = new Set(sources.flatMap(({ root, folder }) => [root, resolve(root, folder)]));
  if (here) folders.delete(process.cwd());
  const others = await Promise.all([...folders].map((folder) => readProjectSettings(folder, events)));
  const paths = sources.map(({ root, folder }) => resolve(root, folder));
  return {
    sources,
    settings: [here, ...others].filter((one) => one !== undefined),
    outside: here ? paths.filter((path) => !isInside(process.cwd(), path)) : [],
  };
}

/** A snapshot must not catch half of an apply. Finishing one may move HEAD. */
async function findWholeSource(path: string, events: Events): Promise<Source> {
  const source = await findSource(path);
  return (await finishInterruptedApply(source.gitFolder, events)) ? findSource(path) : source;
}
