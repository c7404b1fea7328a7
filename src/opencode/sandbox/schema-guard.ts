// OpenCode 1 adds `$schema` to each config file it loads, and in the workspace that would pass for the agent's work.
// So those files are read-only while OpenCode starts. Plugins load after the config, and this one lifts the guard.
import { shellScript } from "../../support/runner.ts";

const SCRIPT = `export PATCHLAB_GUARDED="$1"
shift
set_mode() { printf '%s\\n' "$PATCHLAB_GUARDED" | while IFS= read -r file; do chmod "$1" "$file" 2>/dev/null; done; }
set_mode u-w
"$@"
status=$?
set_mode u+w
exit "$status"`;

export const GUARD_PLUGIN = {
  path: "plugins/patchlab-schema-guard.js",
  text: `import { execFileSync } from "node:child_process";
export const liftGuard = async () => {
  const files = process.env.PATCHLAB_GUARDED;
  if (files) execFileSync("chmod", ["-f", "u+w", ...files.split("\\n")]);
  return {};
};
`,
};

/** `files` are absolute paths in the container. */
export function guarded(argv: readonly string[], files: readonly string[]): string[] {
  return files.length > 0 ? shellScript(SCRIPT, files.join("\n"), ...argv) : [...argv];
}
