/** Removes everything that a terminal would act on, keeping tabs and line feeds. */
export function stripControlCodes(text: string): string {
  return Bun.stripANSI(text).replace(/[^\P{Cc}\t\n]/gu, "");
}

export function lastLines(text: string, count: number): string {
  return text.trimEnd().split("\n").slice(-count).join("\n");
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** One line of names, cut short when there are many. */
export function nameList(names: readonly string[], limit = 12): string {
  const shown = names.slice(0, limit).map((name) => (/\p{Cc}/u.test(name) ? JSON.stringify(name) : name));
  return shown.join(", ") + (names.length > limit ? ` and ${names.length - limit} more` : "");
}

/** A command as the user would type it into a POSIX shell. For display only. */
export function displayCommand(argv: readonly string[]): string {
  return argv.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(" ");
}

export function formatTable(rows: readonly (readonly string[])[]): string {
  const widthOf = (column: number): number => Math.max(...rows.map((row) => Bun.stringWidth(row[column] ?? "")));
  const widths = (rows[0] ?? []).map((_, column) => widthOf(column));
  const pad = (cell: string, column: number): string =>
    cell + " ".repeat((widths[column] ?? 0) - Bun.stringWidth(cell));
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  const seconds = Math.round(ms / 1000);
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  return Object.entries(parts)
    .map(([unit, count]) => (count > 0 ? `${count}${unit}` : ""))
    .join("");
}

const SUBJECT_LENGTH = 72;

/** The first line of a prompt, short enough for a commit's subject. */
export function subjectOf(prompt: string): string {
  const characters = [...(stripControlCodes(prompt).trim().split("\n", 1)[0] ?? "").slice(0, 4 * SUBJECT_LENGTH)];
  return characters.length > SUBJECT_LENGTH
    ? `${characters.slice(0, SUBJECT_LENGTH - 1).join("")}…`
    : characters.join("");
}
