// A credential that is cut in two is no longer recognised. Text is redacted before it is cut where the credentials
// are known, and is cut with these where they are not.

const WORD_CHARACTER = /[!-~]/;

/** At most `length` characters from the start, with no part of a word. */
export function firstWords(text: string, length: number): string {
  let end = length;
  while (end > 0 && splitsWord(text, end)) end--;
  return text.slice(0, end);
}

/** At most `length` characters from the end, with no part of a word, unless that would leave nothing. */
export function lastWords(text: string, length: number): string {
  const earliest = Math.max(0, text.length - length);
  let start = earliest;
  while (splitsWord(text, start)) start++;
  return text.slice(start < text.length ? start : earliest);
}

/** Whole lines, in pieces of at most `length` characters. A longer line is a piece of its own. */
export function* groupLines(text: string, length: number): Iterable<string> {
  let piece = "";
  for (const line of text.split(/(?<=\n)/)) {
    if (piece && piece.length + line.length > length) {
      yield piece;
      piece = "";
    }
    piece += line;
  }
  if (piece) yield piece;
}

function splitsWord(text: string, at: number): boolean {
  return WORD_CHARACTER.test(text.charAt(at - 1)) && WORD_CHARACTER.test(text.charAt(at));
}
