// One field of a Markdown agent at a time, because OpenCode accepts frontmatter that is not valid YAML as a whole.
import { parseDocument, visit } from "yaml";
import type { Json } from "../../../opencode/config-text.ts";

const FRONTMATTER = /^\uFEFF?---[ \t]*\r?\n.*?\n(?=---)/s;

/** Nothing for a field that is absent or broken. */
export function readField(text: string, name: string): Json | undefined {
  const field = FRONTMATTER.exec(text)?.[0].match(fieldPattern(name))?.[0] ?? "";
  try {
    return parseDocument(field, { schema: "failsafe", logLevel: "silent" }).toJS()?.[name];
  } catch {
    return undefined;
  }
}

/** Changes the keys and values under a field, and keeps every other byte. No mapping ends up with a key twice. */
export function mapField(text: string, name: string, change: (text: string) => string): string {
  return text.replace(FRONTMATTER, (all) => all.replace(fieldPattern(name), (field) => mapScalars(field, change)));
}

function mapScalars(yaml: string, change: (text: string) => string): string {
  let [edited, position] = ["", 0];
  const keysByMapping = new Map<unknown, unknown[]>();
  visit(parseDocument(yaml, { schema: "failsafe", logLevel: "silent" }), {
    Map(_, mapping) {
      keysByMapping.set(
        mapping,
        mapping.items.map(({ key }) => String(key)),
      );
    },
    Scalar(role, { value, range }, parents) {
      const changed = change(String(value));
      const keys = role === "key" ? keysByMapping.get(parents.at(-2)) : undefined;
      if (!range || changed === String(value) || keys?.includes(changed)) return;
      keys?.push(changed);
      edited += yaml.slice(position, range[0]) + JSON.stringify(changed);
      position = range[1];
    },
  });
  return edited + yaml.slice(position);
}

/** A top-level key, with the lines up to the next one. */
function fieldPattern(name: string): RegExp {
  return new RegExp(`^${name}:[^\\n]*(?:\\n(?![\\w"'])[^\\n]*)*`, "m");
}
