/** Cuts text to `length` UTF-16 units, ending it with an ellipsis and never splitting a character. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/\p{Surrogate}$/u, "")}…`;
}
