import { firstWords } from "../support/cut.ts";

/** Cuts text to `length` UTF-16 units, ending it with an ellipsis and never splitting a character. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/\p{Surrogate}$/u, "")}…`;
}

/** For what the user typed, which may hold a credential. */
export function clipWords(text: string, length: number): string {
  return text.length <= length ? text : `${firstWords(text, length - 1).replace(/\p{Surrogate}$/u, "")}…`;
}
