import { posix } from "node:path";
import type { RepositoryConfiguration } from "../../config/configuration.ts";
import { DEPENDENCY_FILE } from "../../project/dependency-files.ts";
import type { DevContainer } from "../../project/dev-container/read.ts";
import type { Folder } from "../../project/folder.ts";
import { type GitPath, toText } from "../../workspace/git/paths.ts";
import { matcherOf } from "../../workspace/patterns.ts";
import type { ContainerPlan, SetupStep } from "../state/plan.ts";
import type { RepositoryProjects } from "./projects.ts";

export interface SetupOptions {
  readonly installs: boolean;
  readonly setupCommand?: string;
}

interface Surroundings {
  readonly workingFolder: string;
  /** The first repository's. */
  readonly devContainer?: DevContainer;
  /** The user or the tool has chosen the base, which need not suit every subfolder. */
  readonly isBaseGiven: boolean;
}

/** The image has this link's `bin` on its PATH. */
const ACTIVATE = 'if [ -d .venv ]; then mkdir -p ~/.local; ln -sfn "$PWD/.venv" ~/.local/venv; fi';

/** `--setup`, else each repository's own command, else what its files call for and then its dev container's commands. */
export function planSetup(
  { installs, setupCommand }: SetupOptions,
  repositories: readonly RepositoryProjects[],
  configurations: readonly RepositoryConfiguration[],
  { workingFolder, devContainer, isBaseGiven }: Surroundings,
): Pick<ContainerPlan, "setup" | "setupInputs"> {
  if (!installs) return { setup: [], setupInputs: [] };
  const pythonProjects = repositories
    .flatMap(({ projects }) => projects)
    .filter(
      ({ installs, language, folder }) =>
        installs && language.name === "python" && language.needs(folder).installers[0],
    );
  const setup = setupCommand
    ? [customStep(setupCommand, workingFolder)]
    : repositories.flatMap((repository, index) => {
        const command = configurations[index]?.setup;
        if (command) return [customStep(command, repository.placement.containerPath)];
        const created = index === 0 && devContainer ? createSteps(devContainer, repository) : [];
        return [...installSteps(repository, { mayActivate: pythonProjects.length === 1, isBaseGiven }), ...created];
      });
  // A script that a command names is one of its inputs.
  const commands = [setupCommand, ...configurations.map((one) => one.setup), ...(devContainer?.commands ?? [])];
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

function installSteps(
  { placement, projects }: RepositoryProjects,
  { mayActivate, isBaseGiven }: { readonly mayActivate: boolean; readonly isBaseGiven: boolean },
): SetupStep[] {
  const isSource = ({ path }: Folder): boolean => placement.scope.sources.includes(path);
  return projects
    .filter(({ installs }) => installs)
    .flatMap(({ language, folder }) =>
      language.needs(folder).installers.map(({ title, command, makesVirtualEnvironment }) => ({
        title: isSource(folder) ? title : `${title} (in ${folder.path})`,
        command: makesVirtualEnvironment && mayActivate ? `${command}\n${ACTIVATE}` : command,
        folder: posix.join(placement.containerPath, folder.path),
        onlyWith: isBaseGiven && !isSource(folder) ? language.part(language.versions[0]).program : undefined,
      })),
    );
}

function createSteps({ folder, file, commands }: DevContainer, { placement }: RepositoryProjects): SetupStep[] {
  if (placement.scope.sources.includes(folder.path))
    return commands.map((command) => customStep(command, posix.join(placement.containerPath, folder.path)));
  if (commands.length > 0) folder.ignore(file, "not using the create commands, as the sandbox has only a subfolder");
  return [];
}

function customStep(command: string, folder: string): SetupStep {
  return { title: command.trim().replace(/\n.*/s, " …"), command, folder };
}
