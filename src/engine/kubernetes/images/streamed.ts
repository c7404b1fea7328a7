// With no registry, an image is a base that the cluster pulls, and the tool is streamed into each pod.

import { messageOf, PatchlabError } from "../../../support/errors.ts";
import { finish } from "../../../support/process.ts";
import { exportLines, shellScript } from "../../../support/runner.ts";
import { nameList } from "../../../support/text.ts";
import { trace } from "../../../support/trace.ts";
import type { Container, ContainerOptions, Waiting } from "../../container.ts";
import type { ImageRecipe, ImageRequest, ImageSummary, InstallStep } from "../../images.ts";
import type { PodImage } from "../pod/manifest.ts";
import { streamedProgram, TOOL_ENVIRONMENT_FILE } from "../pod/manifest.ts";
import { SETTINGS_PLACE } from "../settings.ts";
import type { ClusterImages } from "./images.ts";
import { architectureOf } from "./images.ts";
import { listStaged, removeStaged, stagedInstallations } from "./staged.ts";

/** A base has no user of ours, so any number will do. Where it has one of its own, this is the usual one. */
const USER_ID = 1000;
const NEEDED_PROGRAMS = ["git", "tar"];
/** Prints the processor, the C library, and the programs among the arguments that are missing. */
const EXAMINE = `uname -m; ls /lib/ld-musl-* >/dev/null 2>&1 && echo musl || echo glibc
for program; do command -v "$program" >/dev/null || echo "$program"; done`;
const MOST_OUTPUT = 16 * 1024 ** 2;
const WRITE = 'mkdir -p "$(dirname "$1")" && cat >"$1" && chmod 755 "$1"';
const WITH_REGISTRY = `Or set registry under ${SETTINGS_PLACE}, to have the image built here and pushed`;

export class StreamedImages implements ClusterImages {
  async nameOf({ base }: ImageRequest): Promise<string> {
    return base;
  }

  async ensure(request: ImageRequest): Promise<string> {
    requireStreamable(request);
    return request.base;
  }

  /** Only a node can tell, when it pulls. */
  async has(): Promise<boolean> {
    return true;
  }

  list(): Promise<ImageSummary[]> {
    return listStaged();
  }

  remove(name: string): Promise<boolean> {
    return removeStaged(name);
  }

  async describeLeftovers(): Promise<undefined> {}

  async notePullFailure(): Promise<void> {}

  async describeForPod(options: ContainerOptions): Promise<PodImage> {
    const request = contentsOf(options);
    requireStreamable(request);
    const { user, home, isPrebuilt = false, programs = [] } = request.recipe;
    const ids = { userId: USER_ID, groupId: USER_ID };
    return { reference: options.image, user, home, ...ids, hasHomeFiles: isPrebuilt, programsToCome: programs };
  }

  async complete(container: Container, options: ContainerOptions, waiting: Waiting): Promise<void> {
    const { base, recipe, parts = [], systemPackages } = contentsOf(options);
    const { events, signal } = waiting;
    const wanted = [...NEEDED_PROGRAMS, ...parts.map(({ program }) => program)];
    const [machine = "", libc, ...missing] = await container.lines(shellScript(EXAMINE, ...wanted), { signal });
    const lacking = NEEDED_PROGRAMS.filter((program) => missing.includes(program));
    if (lacking.length > 0) {
      throw new PatchlabError(`${base} lacks ${nameList(lacking)}, and a pod has no root to install anything`, {
        hints: ["Choose a fuller base with --image, such as node:22 in place of node:22-slim", WITH_REGISTRY],
      });
    }
    const leftOut = parts.filter(({ program, onlyIfMissing }) => !onlyIfMissing || missing.includes(program));
    const additions = [...leftOut.map(({ program }) => program), ...systemPackages];
    if (additions.length > 0) {
      const hint = "Choose a base that has them with --image";
      events.warn(`Not added to ${base}, as a pod has no root: ${nameList(additions)}`, hint, WITH_REGISTRY);
    }

    const architecture = architectureOf(machine);
    let failure: unknown;
    for await (const steps of stagedInstallations(recipe, { architecture, libc: libc === "musl" ? libc : "glibc" })) {
      const all: InstallStep[] = [...steps, ...(recipe.check ? [{ kind: "run", argv: recipe.check } as const] : [])];
      if (all.length === 0) return;
      try {
        return await events.step(`Installing ${recipe.title} in the pod`, () =>
          install(container, recipe, all, signal),
        );
      } catch (error) {
        signal?.throwIfAborted();
        trace(messageOf(error));
        failure = error;
      }
    }
    throw new PatchlabError(`${recipe.title} does not install in ${base}\n${messageOf(failure)}`, {
      hints: ["Choose another base with --image", WITH_REGISTRY],
    });
  }
}

async function install(
  container: Container,
  { programs = [] }: ImageRecipe,
  steps: readonly InstallStep[],
  signal?: AbortSignal,
): Promise<void> {
  const variables: Record<string, string> = {};
  for (const step of steps) {
    if (step.kind === "copy") {
      const path = programs.includes(step.path) ? streamedProgram(step.path) : step.path;
      await container.text(shellScript(WRITE, path), { input: Bun.file(step.hostPath), signal });
    } else if (step.kind === "env") {
      variables[step.name] = step.value;
      await container.text(shellScript(WRITE, TOOL_ENVIRONMENT_FILE), { input: exportLines(variables), signal });
    } else {
      const result = await finish(container.markedProcesses("install").start(step.argv, { signal }), MOST_OUTPUT);
      if (result.exitCode !== 0) throw container.failure(step.argv, result);
    }
  }
}

function requireStreamable({ baseRecipe, recipe }: ImageRequest): void {
  if (baseRecipe) {
    throw new PatchlabError(`${baseRecipe.file} asks for an image to be built, which a cluster cannot do`, {
      hints: ["Name a base that the cluster can pull with --image", WITH_REGISTRY],
    });
  }
  if (recipe.needsRoot) {
    throw new PatchlabError(`${recipe.title} is installed as root, which a pod does not have`, {
      hints: ["Give its manifest a base that has it, and no install lines", WITH_REGISTRY],
    });
  }
}

function contentsOf({ image, contents }: ContainerOptions): ImageRequest {
  if (!contents) throw new Error(`Nothing says what ${image} is to hold`);
  return contents;
}
