import type * as v from "valibot";

const TYPE_NAMES: Readonly<Record<string, string>> = {
  string: "text (put it in quotes)",
  number: "a number",
  boolean: "true or false",
  Array: "a list",
  Object: "keys and values",
};

/** Says what is wrong with a value of a settings file, in its author's words and not the validator's. */
export function describeMismatch({ expected, received }: v.BaseIssue<unknown>): string {
  if (received === "undefined") return "this key is required";
  const got = received === "Array" || received === "Object" ? TYPE_NAMES[received] : received;
  return `expected ${TYPE_NAMES[expected ?? ""] ?? expected}, but got ${got}`;
}
