import { resolve } from "node:path";
import type { ProjectSettings, SourceOption } from "../../config/project-settings.ts";
import { readProjectSettings } from "../../config/project-settings.ts";
import type { Events } from "../../support/events.ts";
import { isInside } from "../../support/files.ts";
import { finishInterruptedApply } from "../../workspace/apply/transaction.ts";
import type { Source } from "../../workspace/repository.ts";
import { findSource } from "../../workspace/repository.ts";
import type { MountedSource } from "./layout.ts";
import { findWorkdir, type Workdir } from "./workdir.ts";

export interface FoundSources {
  readonly sources: readonly (Source & MountedSource)[];
  readonly workdir?: Workdir;
  /** The one that lists the sources comes first. */
  readonly settings: readonly ProjectSettings[];
  /** Listed sources that lie outside the folder that lists them. */
  readonly outside: readonly string[];
}

interface SourceOptions {
  readonly sources: readonly SourceOption[];
  readonly workdir?: string;
  /** Nothing of the user's may change. */
  readonly isDryRun?: boolean;
}

/** The folders that the user names, else those that `.patchlab.json` lists, else the workdir's repository or the current folder. */
export async function resolveSources(options: SourceOptions, events: Events): Promise<FoundSources> {
  const { sources: named, workdir: given } = options;
  const here = named.length === 0 ? await readProjectSettings(process.cwd(), events) : undefined;
  const listed = [named, here?.sources ?? []].find((list) => list.length > 0) ?? [
    { path: given === undefined ? "." : (await findSource(given)).root },
  ];
  const sources = await Promise.all(
    listed.map(async ({ path, mount }: SourceOption) => ({
      ...(await (options.isDryRun ? findSource(path) : findWholeSource(path, events))),
      mount,
    })),
  );
  const workdir = given === undefined ? undefined : await findWorkdir(given, sources);
  const places = [...sources, ...(workdir ? [workdir] : [])];
  const folders = new Set(places.flatMap(({ root, folder }) => [root, resolve(root, folder)]));
  // With a workdir, the current folder may be no part of the sandbox.
  const first = !workdir || listed === here?.sources ? here : undefined;
  if (first) folders.delete(process.cwd());
  const others = await Promise.all([...folders].map((folder) => readProjectSettings(folder, events)));
  const paths = sources.map(({ root, folder }) => resolve(root, folder));
  return {
    sources,
    workdir,
    settings: [first, ...others].filter((one) => one !== undefined),
    outside: listed === here?.sources ? paths.filter((path) => !isInside(process.cwd(), path)) : [],
  };
}

/** A snapshot must not catch half of an apply. Finishing one may move HEAD. */
async function findWholeSource(path: string, events: Events): Promise<Source> {
  const source = await findSource(path);
  return (await finishInterruptedApply(source.gitFolder, events)) ? findSource(path) : source;
}
