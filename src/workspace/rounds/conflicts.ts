/** The names of the two sides, which git writes into the marks. */
export const LABELS = { agent: "patchlab-agent", user: "patchlab-user" } as const;

/** Stands for the conflicts that have no lines to mark, such as a file that one side has deleted. */
export const CONFLICT_LIST = "PATCHLAB-CONFLICTS.md";
const LIST_HEADING = "# Conflicts that patchlab could not mark";

/** Options for `diff-tree` that keep the files which have gained a mark. */
export const WITH_MARKS = [`-S^(<{7} ${LABELS.agent}|>{7} ${LABELS.user}|${LIST_HEADING})`, "--pickaxe-regex"];

/** The descriptions are git's. Like them, the text has one character for each byte. */
export function conflictList(descriptions: readonly string[]): string {
  return [
    LIST_HEADING,
    "",
    `${LABELS.agent} is the agent's work, and ${LABELS.user} the user's later change.`,
    "Leave each of these files as it should be, or delete it. Then delete this list.",
    `A file whose name ends in ~${LABELS.user} is the user's version. Leave none under that name.`,
    "",
    ...descriptions.map((description) => `- ${description.trim()}`),
    "",
  ].join("\n");
}
