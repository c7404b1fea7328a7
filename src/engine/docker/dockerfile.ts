import { stateFolder } from "../../support/paths.ts";
import type { ImageRecipe, InstallStep } from "../images.ts";
import { BUILT_ON_LABEL, KIND_LABEL, SHARED_BYTES_LABEL, STATE_LABEL, TITLE_LABEL } from "./labels.ts";
import type { ImageBelow } from "./sizes.ts";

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
  return [
    "HEALTHCHECK NONE",
    // Set-up installs package managers there, as it has no root.
    `ENV HOME=${quote(home)} USER=${quote(user)} LANG=C.UTF-8 PATH=${quote(`${home}/.local/bin`)}:$PATH`,
    "ENV PATCHLAB_PATH=$PATH",
    `USER ${user}`,
    `WORKDIR ${quote(home)}`,
    ...(check ? [runInstruction(check)] : []),
  ];
}

export function labelInstruction(kind: "base" | "tool" | "warm", title: string, below: ImageBelow): string {
  const labels = {
    [STATE_LABEL]: stateFolder(),
    [KIND_LABEL]: kind,
    [TITLE_LABEL]: title,
    [BUILT_ON_LABEL]: below.name,
    [SHARED_BYTES_LABEL]: below.bytes,
  };
  const pairs = Object.entries(labels).map(([key, value]) => `${key}=${quote(String(value).replace(/[\r\n]/g, " "))}`);
  return `LABEL ${pairs.join(" ")}`;
}

function runInstruction(argv: readonly string[]): string {
  return `RUN ${JSON.stringify(argv)}`;
}

/** A Dockerfile word that stays text. It must hold no line break. */
function quote(text: string): string {
  return `"${text.replace(/["\\$]/g, "\\$&")}"`;
}
