// The patterns of `--include`, `--exclude` and `setup_inputs`: those of `.gitignore`, with `{a,b}` and `./` besides.
import ignore from "ignore";

const INNERMOST_BRACES = /(?<!\\)\{((?:\\.|[^\\{}])*)\}/s;
/** In a `.gitignore`, these would start a comment, negate or be trimmed. */
const ONLY_SPECIAL_IN_A_FILE = /^[#!]|(?<!\\) $/g;

/** Paths start at the repository's root. A pattern may start there, or at the folder `source`. */
export function matcherOf(patterns: readonly string[], source = ""): (path: string) => boolean {
  if (patterns.length === 0) return () => false;
  const matcher = ignore({ ignorecase: false, allowRelativePaths: true });
  matcher.add(patterns.flatMap((pattern) => toRules(pattern, source)));
  return (path) => matcher.ignores(path);
}

function toRules(pattern: string, source: string): string[] {
  const negation = pattern.startsWith("!") ? "!" : "";
  // To git, a submodule or a link to a folder is no folder, and `name/` would miss it.
  const glob = pattern.slice(negation.length).replace(/\/+$/, "");
  const anchors = source ? ["/", `/${source.replace(/[\\*?[]/g, "\\$&")}/`] : ["/"];
  const prefixes = glob.includes("/") ? anchors : [""];
  return expandBraces(glob.replace(/^\.?\//, ""))
    .filter((choice) => choice !== "")
    .map((choice) => choice.replace(ONLY_SPECIAL_IN_A_FILE, "\\$&"))
    .flatMap((choice) => prefixes.map((prefix) => negation + prefix + choice));
}

/** `Bun.$.braces` would drop the backslashes of a pattern such as `\[id\].{js,ts}`. */
function expandBraces(glob: string): string[] {
  const match = INNERMOST_BRACES.exec(glob);
  if (!match) return [glob];
  const [braces, choices = ""] = match;
  const [before, after] = [glob.slice(0, match.index), glob.slice(match.index + braces.length)];
  return [...new Set(choices.split(/(?<!\\),/).flatMap((choice) => expandBraces(before + choice + after)))];
}
