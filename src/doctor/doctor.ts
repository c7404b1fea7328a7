import { findModelProblems } from "../adapters/opencode/doctor.ts";
import { type Check, runCheck } from "../support/diagnosis.ts";
import { checkEngine, checkGit, checkOpenCode, checkOpenCodeConfig, checkPlugins, checkSettings } from "./host.ts";
import { type TrialOptions, trySandbox } from "./trial.ts";

/** Yields each check as it ends: the last ones may have to wait for an image. */
export async function* examine(options: TrialOptions): AsyncIterable<Check> {
  const checks = await Promise.all([
    runCheck("git", checkGit),
    runCheck("engine", checkEngine),
    runCheck("settings", checkSettings),
    runCheck("opencode", checkOpenCode),
    runCheck("config", checkOpenCodeConfig),
    runCheck("plugins", checkPlugins),
  ]);
  yield* checks;
  if (checks.every(({ status }) => status !== "failed")) yield* trySandbox(options);
  else yield { name: "sandbox", status: "skipped", detail: "Not tried until the checks above pass", fixes: [] };
  // A file that cannot be read has been reported above.
  yield* await findModelProblems().catch(() => []);
}
