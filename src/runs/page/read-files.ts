// Reads as much of a sandbox's changes as its part of the page has room for.

import type { SandboxRepository } from "../../sandbox/state/sandbox.ts";
import { type DiffScope, type FileDiff, listFileDiffs, readPatches } from "../../workspace/file-diffs.ts";
import { findGenerated, type Generated } from "./generated.ts";
import { renderHunks } from "./hunks.ts";
import type { Markup } from "./markup.ts";

/** Some of one repository's changes. */
export interface Selection extends Omit<DiffScope, "git"> {
  readonly of: SandboxRepository;
  /** Tells its paths from those of the sandbox's other repositories. */
  readonly prefix: string;
}

export interface PageFile extends FileDiff {
  readonly selection: Selection;
  readonly generated: Generated | undefined;
}

const LONGEST_PATCH = 400_000;

/** In git's order. */
export async function listFiles(selections: readonly Selection[]): Promise<PageFile[]> {
  const lists: PageFile[][] = [];
  for (const selection of selections) {
    const { repository, record } = selection.of;
    const files = await listFileDiffs(scopeOf(selection));
    // A rename must not fold a file that was written by hand, nor one that is from now on.
    const paths = files.flatMap(({ oldPath, path }) => [oldPath, path]);
    const kinds = await findGenerated(repository.git, record.baseline.commit, paths);
    lists.push(
      files.map((file, index) => ({ ...file, selection, generated: kinds[2 * index] && kinds[2 * index + 1] })),
    );
  }
  return lists.flat();
}

/**
 * The lines of those of `wanted` that fit in `room` bytes. `all` is what `listFiles` gave.
 * What is folded has a quarter of the room to itself, so that a lockfile cannot crowd out the source.
 */
export async function readLinesOf(
  all: readonly PageFile[],
  wanted: ReadonlySet<PageFile>,
  room: number,
): Promise<Map<PageFile, Markup>> {
  const foldedRoom = [...wanted].some(isFolded) ? room / 4 : 0;
  const left = { folded: foldedRoom, open: room - foldedRoom };
  const shown = new Map<PageFile, Markup>();
  for (const [selection, files] of Map.groupBy(all, (file) => file.selection)) {
    await readPatches(scopeOf(selection), files, LONGEST_PATCH, (file, patch) => {
      const share = isFolded(file) ? "folded" : "open";
      if (!wanted.has(file) || patch.length > left[share]) return;
      const lines = renderHunks(patch);
      const size = Buffer.byteLength(lines.text);
      if (size > left[share]) return;
      left[share] -= size;
      shown.set(file, lines);
    });
  }
  return shown;
}

export function isFolded({ generated, change }: PageFile): boolean {
  return generated !== undefined || change === "deleted";
}

function scopeOf({ of, range, pathspecs }: Selection): DiffScope {
  return { git: of.repository.git, range, pathspecs };
}
