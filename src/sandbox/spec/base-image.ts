// Decides a sandbox's base, and the toolchains that go on top of it.

import { join } from "node:path";
import type { Permission } from "../../config/trust.ts";
import { type BaseBuild, IMAGE_REFERENCE, type ImagePart } from "../../engine/images.ts";
import { detectCustomBase } from "../../project/custom-languages.ts";
import { type DevContainer, readDevContainer } from "../../project/dev-container/read.ts";
import { type BaseChoice, planImage } from "../../project/image-plan.ts";
import type { Toolchain } from "../../project/toolchain.ts";
import { PatchlabError, UsageError } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import { nameList } from "../../support/text.ts";
import type { Tool } from "../../tools/tool.ts";
import { builtBaseName } from "./base-recipe.ts";
import type { RepositoryProjects } from "./projects.ts";
import type { SandboxSpec } from "./spec.ts";

export interface ImageChoice {
  readonly base: string;
  readonly reason?: string;
  readonly build?: BaseBuild;
  readonly toolchains: readonly Toolchain[];
  readonly parts: readonly ImagePart[];
  readonly systemPackages: readonly string[];
  readonly devContainer?: DevContainer;
  readonly permissions: readonly Permission[];
}

interface OwnBase extends BaseChoice {
  readonly build?: BaseBuild;
}

const AS_IT_IS = { toolchains: [], parts: [], systemPackages: [], permissions: [] };

/** The user's choice or the tool's own, to which nothing is added. Otherwise what suits the projects. */
export async function chooseImage(
  given: string | undefined,
  tool: Tool,
  repositories: readonly RepositoryProjects[],
  events: Events,
): Promise<ImageChoice> {
  if (given !== undefined && !IMAGE_REFERENCE.test(given)) throw new UsageError(`"${given}" is not an image name`);
  const [first] = repositories;
  const source = first?.sources[0];
  const devContainer = source && readDevContainer(source, first.placement.containerPath);
  if (given !== undefined || tool.needsOwnBaseImage) {
    devContainer?.folder.ignore(devContainer.file, `not used, as ${given ? "--image" : "the tool"} chooses the base`);
    if (given) return { ...AS_IT_IS, base: given };
    return { ...AS_IT_IS, ...checked({ image: tool.defaultBaseImage, reason: "the tool's manifest names it" }) };
  }

  const own: OwnBase | undefined =
    (devContainer && (await devContainerBase(devContainer, first.placement.scope.exclude))) ??
    (source && (await detectCustomBase(source, events)));
  for (const { folder, name } of own ? [] : repositories.flatMap(({ otherManifests }) => otherManifests))
    folder.ignore(name, "patchlab has no toolchain for it (--image and --setup give one)");
  const projects = repositories.flatMap((repository) => repository.projects);
  const { base, ...additions } = planImage(projects, own);
  return {
    ...additions,
    ...checked(base ?? { image: tool.defaultBaseImage, reason: "nothing in the project suggests another" }),
    build: own?.build,
    devContainer,
    permissions: devContainer && own?.build?.features ? [featurePermission(devContainer, own.build.features)] : [],
  };
}

export function announceImage({ baseImage, baseReason, plan }: Omit<SandboxSpec, "engine">, events: Events): void {
  if (baseReason) events.info(`Base image ${baseImage}, because ${baseReason} (--image chooses another)`);
  const parts = plan.imageParts ?? [];
  if (parts.length === 0) return;
  const condition = parts.some(({ onlyIfMissing }) => onlyIfMissing) ? ", where it lacks them" : "";
  events.info(`Added to it${condition}: ${parts.map(({ program, image }) => `${program} from ${image}`).join(", ")}`);
}

function checked({ image, reason }: BaseChoice): Pick<ImageChoice, "base" | "reason"> {
  if (IMAGE_REFERENCE.test(image)) return { base: image, reason };
  throw new PatchlabError(`${JSON.stringify(image)} is not an image name, though ${reason}`, {
    hints: ["Choose a base with --image"],
  });
}

async function devContainerBase(devContainer: DevContainer, exclude: readonly string[]): Promise<OwnBase | undefined> {
  const { folder, image, dockerfile } = devContainer;
  const file = folder.pathOf(devContainer.file);
  const features = usableFeatures(devContainer);
  const named = image ? { image, reason: `${file} names it` } : undefined;
  if (!dockerfile && !features) return named;
  const build = { root: folder.tree.root, exclude, file, image: named && checked(named).base, dockerfile, features };
  return { image: await builtBaseName(build), reason: `${file} says how to build it`, build };
}

function usableFeatures({ folder, file, image, dockerfile, features, featureOrder }: DevContainer): string | undefined {
  const names = Object.keys(features);
  if (names.length === 0) return undefined;
  const text = JSON.stringify({ features, overrideFeatureInstallOrder: featureOrder });
  const obstacles = [
    !image && !dockerfile && "there is no image to add them to",
    !Bun.which("devcontainer") && "the devcontainer CLI is not installed",
    // The CLI would fill these in from this machine.
    (text.includes("${") || names.some((name) => /^\/|(^|\/)\.\.(\/|$)/.test(name))) &&
      "they ask for this machine's variables or files",
  ];
  const obstacle = obstacles.find(Boolean);
  if (!obstacle) return text;
  const fallback = "The project's languages are added instead";
  return folder.ignore(file, `not using the features ${nameList(names)}, as ${obstacle}. ${fallback}`);
}

/** The CLI runs on the host, and downloads from wherever the repository says, with the user's logins. */
function featurePermission({ folder, file, features }: DevContainer, text: string): Permission {
  return {
    path: join(folder.tree.root, folder.pathOf(file)),
    text,
    effects: Object.keys(features).map(
      (name) => `have the devcontainer CLI, on this machine, fetch the feature ${name}`,
    ),
    flag: "allow-untrusted-manifests",
  };
}
