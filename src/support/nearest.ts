const LONGEST_WORD = 100;
const SHORTEST_START = 3;

/** What a mistyped or unfinished word was meant to be. Nothing when no candidate is near. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const typed = word.slice(0, LONGEST_WORD);
  const [best] = candidates
    .map((candidate) => ({ candidate, distance: editDistance(typed.toLowerCase(), candidate.toLowerCase()) }))
    .sort((a, b) => a.distance - b.distance);
  const completed = candidates.find((candidate) => typed.length >= SHORTEST_START && candidate.startsWith(typed));
  if (best && best.distance <= 1) return best.candidate;
  // About one slip in three characters, where a swap counts as two.
  return completed ?? (best && best.distance <= Math.ceil(typed.length / 3) ? best.candidate : undefined);
}

function editDistance(from: string, to: string): number {
  let previous = Array.from({ length: to.length + 1 }, (_, index) => index);
  for (let row = 0; row < from.length; row++) {
    const current = [row + 1];
    for (let column = 0; column < to.length; column++) {
      const replaced = (previous[column] ?? 0) + (from[row] === to[column] ? 0 : 1);
      current.push(Math.min(replaced, (previous[column + 1] ?? 0) + 1, (current[column] ?? 0) + 1));
    }
    previous = current;
  }
  return previous[to.length] ?? 0;
}
