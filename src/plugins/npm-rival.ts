import { type ConfigLocation, readConfigFiles } from "../opencode/config-file.ts";
import { messageOf } from "../support/errors.ts";

const PACKAGE = "local-code-opencode-plugin";
const SPECIFIER = new RegExp(`(^|[/:])${PACKAGE}($|[@/#.])`);

/** A warning for each config that loads the npm plugin that `handoff` replaces, or that cannot be checked. */
export async function npmRivalWarnings(location: ConfigLocation): Promise<string[]> {
  try {
    const files = await readConfigFiles(location);
    return files
      .filter(({ config }) => [config.plugin, config.plugins].flat().some(namesRival))
      .map(({ path }) => `${path} also loads ${PACKAGE}. Remove it there, or a model may get two handoffs`);
  } catch (error) {
    return [`Could not check for ${PACKAGE}: ${messageOf(error)}`];
  }
}

/** An entry is a specifier, `[specifier, options]` or, in OpenCode 2, `{ package, options }`. */
function namesRival(entry: unknown): boolean {
  if (typeof entry === "string") return !entry.startsWith("-") && SPECIFIER.test(entry);
  if (Array.isArray(entry)) return namesRival(entry[0]);
  return typeof entry === "object" && entry !== null && "package" in entry && namesRival(entry.package);
}
