// Bun has these functions; its type declarations do not have them yet.

export interface Hunk {
  readonly oldStart: number;
  readonly newStart: number;
  /** Each with its sign: a space, `+`, `-`, or `\` for git's remark on the line before. */
  readonly lines: readonly string[];
}

export interface WordChange {
  readonly value: string;
  readonly added: boolean;
  readonly removed: boolean;
}

interface Diff {
  createPatch(before: string, after: string, names: { oldFileName: string; newFileName: string }): string;
  parsePatch(patch: string): { readonly hunks: readonly Hunk[] }[];
  /** Nothing when more than `maxEditLength` words differ. */
  words(before: string, after: string, limits: { maxEditLength: number }): WordChange[] | undefined;
}

export const { diff } = Bun as unknown as { diff: Diff };
