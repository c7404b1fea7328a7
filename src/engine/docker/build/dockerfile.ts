import { stateFolder } from "../../../support/paths.ts";
import type { ImageRecipe, InstallStep } from "../../images.ts";
import { BUILT_ON_LABEL, KIND_LABEL, SHARED_BYTES_LABEL, STATE_LABEL, TITLE_LABEL } from "../labels.ts";
import type { ImageBelow } from "../sizes.ts";

export interface Dockerfile {
  readonly instructions: readonly string[];
  /** The host files that it copies, by their name in the build context. */
  readonly files: Readonly<Record<string, string>>;
}

export function toDockerfile(steps: readonly InstallStep[]): Dockerfile {
  const files: Record<string, string> = {};
  const instructions = steps.map((step, index) => {
    if (step.kind === "run") return runInstruction(step.argv);
    if (step.kind === "env") return `ENV ${step.name}=${quote(step.value)}`;
    files[`file-${index}`] = step.hostPath;
    return `COPY file-${index} ${step.path}`;
  });
  return { instructions, files };
}

/** The end of every tool's image. */
export function userInstructions({ user, home, check }: ImageRecipe): string[] {
  // Set-up has no root, so it installs package managers there, and links a Python project's environment.
  const programFolders = `${home}/.local/venv/bin:${home}/.local/bin`;
  return [
    "HEALTHCHECK NONE",
    `ENV HOME=${quote(home)} USER=${quote(user)} LANG=C.UTF-8 PATH=${quote(programFolders)}:$PATH`,
    "ENV PATCHLAB_PATH=$PATH",
    `USER ${user}`,
    `WORKDIR ${quote(home)}`,
    ...(check ? [runInstruction(check)] : []),
  ];
}

type Kind = "base" | "tool" | "warm";

export function labelInstruction(kind: Kind, title: string, below: ImageBelow): string {
  const pairs = imageLabels(kind, title, below).map(([key, value]) => `${key}=${quote(value)}`);
  return `LABEL ${pairs.join(" ")}`;
}

export function imageLabels(kind: Kind, title: string, below: ImageBelow): [key: string, value: string][] {
  const labels = {
    [STATE_LABEL]: stateFolder(),
    [KIND_LABEL]: kind,
    [TITLE_LABEL]: title,
    [BUILT_ON_LABEL]: below.name,
    [SHARED_BYTES_LABEL]: below.bytes,
  };
  return Object.entries(labels).map(([key, value]) => [key, String(value).replace(/[\r\n]/g, " ")]);
}

export function runInstruction(argv: readonly string[]): string {
  return `RUN ${JSON.stringify(argv)}`;
}

/** A Dockerfile word that stays text. It must hold no line break. */
export function quote(text: string): string {
  return `"${text.replace(/["\\$]/g, "\\$&")}"`;
}
