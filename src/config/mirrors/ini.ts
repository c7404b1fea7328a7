/** Values by section and key. Those above the first section are under "". */
export type Ini = Record<string, Record<string, string>>;

const SECTION = /^\[(.*)\]$/;
/** pip also takes a colon, which npm has inside its keys. */
const ASSIGNMENT = /^([\w-]+)\s*:\s+(.*)|^([^=\s]+)\s*=\s*(.*)/;

/** Reads what npm, pip and Go write. As in pip's, a value may go on in indented lines. */
export function parseIni(text: string): Ini {
  const sections: Ini = Object.create(null);
  let section = "";
  let last: { readonly values: Record<string, string>; readonly key: string; readonly indent: number } | undefined;
  for (const raw of text.split(/\r\n?|\n/)) {
    const line = raw.replace(/(^|\s)[#;].*/, "").trim();
    const indent = raw.search(/\S/);
    const title = SECTION.exec(line)?.[1];
    const [, key, value = ""] = ASSIGNMENT.exec(line)?.filter((part) => part !== undefined) ?? [];
    const isContinuation = last && indent > last.indent && (key === undefined || /^https?:/.test(key));
    if (line === "") continue;
    if (title !== undefined) {
      section = title;
      last = undefined;
    } else if (last && isContinuation) {
      last.values[last.key] = `${last.values[last.key]} ${line}`.trim();
    } else if (key !== undefined) {
      const values = sections[section] ?? Object.create(null);
      sections[section] = Object.assign(values, { [key]: value.replace(/^(["'])(.*)\1$/, "$2") });
      last = { values, key, indent };
    }
  }
  return sections;
}
