// Which credentials set-up gets. Only their names are kept; the values are read anew each time that it runs.

import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import type { Configuration } from "../../config/configuration.ts";
import { UsageError } from "../../support/errors.ts";
import { isInside } from "../../support/files.ts";
import { homeFolder } from "../../support/paths.ts";
import type { ContainerPlan } from "../state/plan.ts";

export interface SetupSecretOptions {
  readonly files: readonly string[];
  readonly variables: readonly string[];
}

/** The user's configuration may serve several machines, so only a flag's file or variable must exist. */
export function planSetupSecrets(flags: SetupSecretOptions, user: Configuration): ContainerPlan["setupSecrets"] {
  const home = homeFolder();
  const fromHome = (path: string, base: string): string => {
    const absolute = resolve(
      base,
      path.replace(/^~(?=\/)/, () => home),
    );
    if (absolute !== home && isInside(home, absolute)) return relative(home, absolute);
    throw new UsageError(
      `The set-up secret ${path} is not under your home folder`,
      "A secret goes to the same place under the sandbox's home, so move it there, or pass a variable with --setup-env",
    );
  };
  const files = flags.files.map((path) => fromHome(path, "."));
  const missing = files.find((path) => !existsSync(join(home, path)));
  if (missing) throw new UsageError(`--setup-secret: ${join(home, missing)} does not exist`);
  const unset = flags.variables.find((name) => process.env[name] === undefined);
  if (unset) throw new UsageError(`--setup-env: ${unset} is not set`);
  return {
    files: [...new Set([...user.setup_secrets.map((path) => fromHome(path, home)), ...files])],
    variables: [...new Set([...user.setup_env, ...flags.variables])],
  };
}
