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

function splitsWord(text: string, at: number): boolean {
  return WORD_CHARACTER.test(text.charAt(at - 1)) && WORD_CHARACTER.test(text.charAt(at));
}
