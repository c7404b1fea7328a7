// OpenCode 1 adds `$schema` to each config file it loads, and in the workspace that would pass for the agent's work.
// So those files are read-only while OpenCode starts. Plugins load after the config, and this one lifts the guard.
// The config is loaded again on a reload, and while `run` shuts down, so the plugin sets the guard again before those.
import { shellScript } from "../../../support/runner.ts";

const SCRIPT = `export PATCHLAB_GUARDED="$1"
shift
set_mode() { printf '%s\\n' "$PATCHLAB_GUARDED" | while IFS= read -r file; do command -p chmod "$1" "$file" 2>/dev/null; done; }
set_mode u-w
"$@"
status=$?
set_mode u+w
exit "$status"`;

export const GUARD_PLUGIN = {
  path: "plugins/patchlab-schema-guard.js",
  text: `import { spawnSync } from "node:child_process";
export const liftGuard = async () => {
  const files = process.env.PATCHLAB_GUARDED;
  const setMode = (mode) => files && spawnSync("chmod", ["-f", mode, ...files.split("\\n")]);
  setMode("u+w");
  const busy = new Set();
  return {
    async event({ event: { type, properties } }) {
      if (type !== "session.status" || !process.argv.includes("run")) return;
      const wasBusy = busy.size > 0;
      busy[properties.status.type === "idle" ? "delete" : "add"](properties.sessionID);
      if (wasBusy !== busy.size > 0) setMode(wasBusy ? "u-w" : "u+w");
    },
    dispose: async () => void setMode("u-w"),
  };
};
`,
};

/** `files` are absolute paths in the container. */
export function guarded(argv: readonly string[], files: readonly string[]): string[] {
  return files.length > 0 ? shellScript(SCRIPT, files.join("\n"), ...argv) : [...argv];
}
