// Turns flags, the user's settings and the repositories' files into the decisions for a new sandbox.

import { join, resolve } from "node:path";
import { findTool } from "../../adapters/manifest/catalogue.ts";
import { loadTool } from "../../adapters/registry.ts";
import { log } from "../../cli/output/log.ts";
import {
  type Configuration,
  type RepositoryConfiguration,
  readConfiguration,
  readRepositoryConfiguration,
} from "../../config/configuration.ts";
import { type ProjectSettings, readProjectSettings, type SourceOption } from "../../config/project-settings.ts";
import { manifestWidening, type Permission, requireTrust, type TrustFlag } from "../../config/trust.ts";
import { IMAGE_REFERENCE, type ImageOrder } from "../../engine/docker/build.ts";
import { currentEngineAddress, Engine } from "../../engine/docker/command.ts";
import { decideLimits, type Limits, readCapacity } from "../../engine/limits.ts";
import { detectBaseImage } from "../../project/base-image.ts";
import { ownCertificates } from "../../support/certificates.ts";
import { PatchlabError, UsageError } from "../../support/errors.ts";
import { isInside } from "../../support/files.ts";
import type { Tool } from "../../tools/tool.ts";
import { foldersAbove } from "../../workspace/paths.ts";
import { findSource, type Source } from "../../workspace/repository.ts";
import type { Scope } from "../../workspace/scope.ts";
import type { ContainerPlan, Placement } from "../state/plan.ts";
import type { ToolChoice } from "../state/record.ts";
import { layOut, type MountedSource } from "./layout.ts";
import { planSetup, type SetupOptions } from "./setup-plan.ts";

export interface Wishes extends SetupOptions {
  /** Empty for the current folder, or what its `.patchlab.json` lists. */
  readonly sources: readonly SourceOption[];
  readonly filter: Omit<Scope, "sources">;
  readonly tool?: string;
  readonly packs: readonly string[];
  readonly baseImage?: string;
  readonly limits: Partial<Limits>;
  readonly trustFlags: readonly TrustFlag[];
}

export interface Blueprint {
  readonly engine: Engine;
  readonly tool: Tool;
  readonly toolChoice: ToolChoice;
  readonly order: ImageOrder;
  readonly plan: ContainerPlan;
  readonly placements: readonly (Placement & { readonly head: string })[];
  readonly user: Configuration;
  readonly repositories: readonly RepositoryConfiguration[];
  /** Asks the engine, so it is left for the caller to overlap with other work. */
  decideLimits(): Promise<Limits>;
}

export async function drawBlueprint(wishes: Wishes): Promise<Blueprint> {
  const [{ sources, settings, outside }, user, address] = await Promise.all([
    resolveSources(wishes.sources),
    readConfiguration(),
    currentEngineAddress(),
  ]);
  const roots = [...new Set(sources.map(({ root }) => root))];
  const repositories = await Promise.all(roots.map(readRepositoryConfiguration));
  const usual = user.default_tool ?? "opencode";
  const proposer = wishes.tool ? undefined : repositories.find(({ default_tool: name }) => name && name !== usual);
  const { name, file } = await findTool(wishes.tool ?? proposer?.default_tool ?? usual, roots);
  await requireTrust(
    [
      ...(proposer
        ? [{ ...proposer, effects: [`start the tool ${name}`], flag: "allow-untrusted-default-tool" } as const]
        : []),
      ...(file?.repository ? [manifestWidening(file)] : []),
      ...repositories.map((one) =>
        widening(
          one,
          one.host_ports.map((port) => `reach port ${port} of this machine`),
        ),
      ),
      ...settings.map((one, index) =>
        widening(one, [
          ...one.hostVariables.map((variable) => `read your variable ${variable}`),
          ...(index === 0 ? outside.map((path) => `copy ${path} in`) : []),
        ]),
      ),
    ],
    wishes.trustFlags,
  );

  const choice = {
    name,
    packs: wishes.packs,
    manifest: file,
    hostVariables: settings.flatMap((one) => one.hostVariables),
  };
  const tool = await loadTool(choice);
  const { placements, ...layout } = layOut(sources, wishes.filter, `${tool.image.home}/workspace`);
  const plan: ContainerPlan = {
    ...layout,
    ...planSetup(wishes, placements, repositories, layout.workingFolder),
    systemPackages: [...new Set(settings.flatMap((one) => one.systemPackages))].sort(),
    environment: Object.assign({}, ...settings.map((one) => one.environment)),
  };
  const engine = new Engine(address);
  return {
    ...{ engine, tool, plan, user, repositories },
    toolChoice: { ...choice, version: tool.version },
    order: {
      base: await chooseBase(wishes, tool, sources),
      systemPackages: plan.systemPackages,
      certificates: ownCertificates(process.env),
      recipe: tool.image,
    },
    placements: placements.map((one) => ({ ...one, head: sources.find(({ root }) => root === one.root)?.head ?? "" })),
    async decideLimits() {
      const own = { ...user.resource_limits, ...wishes.limits };
      return decideLimits(
        await readCapacity(engine),
        own,
        repositories.map((one) => one.resource_limits),
      );
    },
  };
}

function widening({ path, text }: Pick<Permission, "path" | "text">, effects: readonly string[]): Permission {
  return { path, text, effects, flag: "allow-untrusted-manifests" };
}

interface Sources {
  readonly sources: readonly (Source & MountedSource)[];
  /** The one that lists the sources comes first. */
  readonly settings: readonly ProjectSettings[];
  /** Listed sources that lie outside the folder that lists them. */
  readonly outside: readonly string[];
}

async function resolveSources(wishes: readonly SourceOption[]): Promise<Sources> {
  const here = wishes.length === 0 ? await readProjectSettings(process.cwd()) : undefined;
  const listed = [wishes, here?.sources ?? []].find((list) => list.length > 0) ?? [{ path: "." }];
  const sources = await Promise.all(
    listed.map(async ({ path, mount }: SourceOption) => ({ ...(await findSource(path)), mount })),
  );
  const folders = new Set(sources.flatMap(({ root, folder }) => [root, resolve(root, folder)]));
  if (here) folders.delete(process.cwd());
  const others = await Promise.all([...folders].map(readProjectSettings));
  return {
    sources,
    settings: [here, ...others].filter((one) => one !== undefined),
    outside: here
      ? sources.map(({ root, folder }) => resolve(root, folder)).filter((path) => !isInside(process.cwd(), path))
      : [],
  };
}

async function chooseBase({ baseImage }: Wishes, tool: Tool, [first]: readonly Source[]): Promise<string> {
  if (baseImage !== undefined) {
    if (IMAGE_REFERENCE.test(baseImage)) return baseImage;
    throw new UsageError(`"${baseImage}" is not an image name`);
  }
  const upwards = first ? [first.folder, ...foldersAbove(first.folder).reverse(), ""] : [];
  const folders = [...new Set(upwards)].map((folder) => join(first?.root ?? "", folder));
  const fallback = tool.needsOwnBaseImage ? "the tool's manifest names it" : "nothing in the project suggests another";
  const detected = tool.needsOwnBaseImage ? undefined : await detectBaseImage(folders);
  const { image, reason } = detected ?? { image: tool.defaultBaseImage, reason: fallback };
  if (!IMAGE_REFERENCE.test(image)) {
    throw new PatchlabError(`${JSON.stringify(image)} is not an image name, though ${reason}`, {
      hints: ["Choose a base with --image"],
    });
  }
  log.info(`Base image ${image}, because ${reason} (--image chooses another)`);
  return image;
}
