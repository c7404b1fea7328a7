import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import type { RepositoryConfiguration } from "../../config/configuration.ts";
import { DEPENDENCY_FILE, findInstallers } from "../../project/installers.ts";
import { type GitPath, toGitPath, toText } from "../../workspace/paths.ts";
import { matcherOf } from "../../workspace/patterns.ts";
import { judgeBy } from "../../workspace/scope.ts";
import type { ContainerPlan, Placement, SetupStep } from "../state/plan.ts";

export interface SetupOptions {
  readonly installs: boolean;
  readonly setupCommand?: string;
}

/** `--setup`, else each repository's own command, else what its lockfiles call for. */
export function planSetup(
  { installs, setupCommand }: SetupOptions,
  placements: readonly Placement[],
  configurations: readonly RepositoryConfiguration[],
  workingFolder: string,
): Pick<ContainerPlan, "setup" | "setupInputs"> {
  if (!installs) return { setup: [], setupInputs: [] };
  const custom = (command: string, folder: string): SetupStep => ({
    title: command.trim().replace(/\n.*/s, " …"),
    command,
    folder,
  });
  const setup = setupCommand
    ? [custom(setupCommand, workingFolder)]
    : placements.flatMap((placement, index) => {
        const command = configurations[index]?.setup;
        return command ? [custom(command, placement.containerPath)] : byLockfile(placement);
      });
  // A script that a command names is one of its inputs.
  const commands = [setupCommand, ...configurations.map((one) => one.setup)];
  const named = commands
    .flatMap((command) => command?.match(/[\p{L}\d_./-]+/gu) ?? [])
    .map((word) => posix.basename(word));
  const files = named
    .filter((name) => /^[\p{L}\d_.].*[\p{L}\d]$/u.test(name))
    .map((name) => (name === "make" ? "Makefile" : name));
  return { setup, setupInputs: [...new Set([...configurations.flatMap((one) => one.setup_inputs), ...files])] };
}

export function setupInputTest({ setup, setupInputs }: ContainerPlan): (path: GitPath) => boolean {
  const isNamed = matcherOf(setupInputs);
  return (path) => setup.length > 0 && (DEPENDENCY_FILE.test(path) || isNamed(toText(path)));
}

function byLockfile({ root, containerPath, scope }: Placement): SetupStep[] {
  const judge = judgeBy(scope);
  return scope.sources.flatMap((source) => {
    const exists = (file: string): boolean =>
      existsSync(join(root, source, file)) && judge(toGitPath(posix.join(source, file))) === "admitted";
    return findInstallers(exists).map((installer) => ({ ...installer, folder: posix.join(containerPath, source) }));
  });
}
