// Turns flags, the user's settings and the repositories' files into the spec of a new sandbox.

import { resolve } from "node:path";
import {
  type RepositoryConfiguration,
  readConfiguration,
  readRepositoryConfiguration,
} from "../../config/configuration.ts";
import { NO_MIRRORS, readMirrors } from "../../config/mirrors/mirrors.ts";
import type { NetworkSettings } from "../../config/network-settings.ts";
import type { SourceOption } from "../../config/project-settings.ts";
import { type Permission, requireTrust, type TrustFlag } from "../../config/trust.ts";
import type { Engine } from "../../engine/engine.ts";
import type { Limits } from "../../engine/limits.ts";
import { UsageError } from "../../support/errors.ts";
import { nameList } from "../../support/text.ts";
import type { ToolEntry, ToolRequest } from "../../tools/registry.ts";
import type { Scope } from "../../workspace/scope.ts";
import type { App } from "../app.ts";
import { chooseEngine } from "../engine.ts";
import { resolveVariables } from "../session/variables.ts";
import { announceImage, chooseImage } from "./base-image.ts";
import { layOut } from "./layout.ts";
import { requestedPermissions } from "./permissions.ts";
import { readProjects } from "./projects.ts";
import { withRules } from "./rules.ts";
import { planServices } from "./services.ts";
import { planSetup, type SetupOptions } from "./setup-plan.ts";
import type { SetupSecretOptions } from "./setup-secrets.ts";
import { planSetupSecrets } from "./setup-secrets.ts";
import { resolveSources } from "./sources.ts";
import type { SandboxSpec } from "./spec.ts";
import { suggestWorkdir } from "./workdir.ts";

export interface CreateOptions
  extends SetupOptions,
    Pick<SandboxSpec, "name" | "copies" | "variables" | "usesCache" | "forceRebuild"> {
  /** Empty for the current folder, or what its `.patchlab.json` lists. */
  readonly sources: readonly SourceOption[];
  readonly workdir?: string;
  readonly filter: Omit<Scope, "sources">;
  readonly tool?: string;
  /** The name of a kind. */
  readonly engine?: string;
  readonly packs: readonly string[];
  readonly baseImage?: string;
  readonly limits: Partial<Limits>;
  readonly trustFlags: readonly TrustFlag[];
  readonly setupSecrets: SetupSecretOptions;
  readonly usesMirrors: boolean;
  readonly services: readonly string[];
  readonly composeFiles: readonly string[];
}

/** The current folder, with no set-up and no cache. */
export const PLAIN_OPTIONS: CreateOptions = {
  sources: [],
  filter: { include: [], exclude: [], includeSecrets: false },
  packs: [],
  copies: [],
  limits: {},
  trustFlags: [],
  variables: {},
  setupSecrets: { files: [], variables: [] },
  usesMirrors: false,
  services: [],
  composeFiles: [],
  installs: false,
  usesCache: false,
  forceRebuild: false,
};

export async function resolveSpec(app: App, options: CreateOptions): Promise<SandboxSpec> {
  const approve: Approve = (permissions) => requireTrust(permissions, options.trustFlags, app);
  const [spec, engine] = await Promise.all([decideSpec(app, options, approve), openEngine(app, options)]);
  announceImage(spec, app.events);
  const { origins } = spec.plan.mirrors;
  if (origins.length > 0)
    app.events.info(`Package registries, from your settings: ${nameList(origins)} (--no-mirrors goes without)`);
  for (const line of spec.ignored) app.events.warn(line);
  return { ...spec, engine: engine.address };
}

/** It is asked about itself meanwhile. Whoever needs the answer meets a failure again. */
async function openEngine(app: App, options: CreateOptions): Promise<Engine> {
  const engine = await chooseEngine(app, options.engine);
  engine.capacity().catch(() => {});
  return engine;
}

/** Throws unless the repository may have what it asks for. */
type Approve = (permissions: readonly Permission[]) => Promise<void>;

/** All of the spec that needs no engine. It makes nothing. */
export async function decideSpec(
  app: App,
  options: CreateOptions & { readonly isDryRun?: boolean },
  approve: Approve,
): Promise<Omit<SandboxSpec, "engine">> {
  const [found, user] = await Promise.all([resolveSources(options, app.events), readConfiguration(app.tools)]);
  const { sources, settings } = found;
  const roots = [...new Set(sources.map(({ root }) => root))];
  const configurations = await Promise.all(roots.map((root) => readRepositoryConfiguration(root, app.tools)));

  const usualTool = user.default_tool ?? app.tools.builtIns[0].name;
  const namesAnotherTool = ({ default_tool: name }: RepositoryConfiguration): boolean => !!name && name !== usualTool;
  const proposer = options.tool ? undefined : configurations.find(namesAnotherTool);
  const entry = await findTool(app, options.tool ?? proposer?.default_tool ?? usualTool, roots);
  await approve(
    requestedPermissions({ tool: entry, proposer, configurations, found, namedServices: options.services }),
  );

  const request: ToolRequest = {
    name: entry.name,
    packs: options.packs,
    manifest: entry.manifest,
    hostVariables: settings.flatMap((one) => one.hostVariables),
  };
  const tool = await app.tools.load(request, user.tool_configuration, app);
  const mounted = sources.map((one) => ({ ...one, notSecret: configurations[roots.indexOf(one.root)]?.not_secret }));
  const layout = layOut(mounted, options.filter, `${tool.image.home}/workspace`, found.workdir);
  const { links, workingFolder } = layout;
  const ignored = new Set<string>();
  const placements = await Promise.all(layout.placements.map((one) => withRules(one, app.tools, ignored)));
  const projects = await readProjects(placements, ignored, found.workdir);
  if (options.installs && !found.workdir) projects.forEach(suggestWorkdir);
  const image = await chooseImage(options.baseImage, tool, projects, app.events);
  await approve(image.permissions);
  const setup = planSetup(options, projects, configurations, {
    workingFolder,
    devContainer: image.devContainer,
    isBaseGiven: options.baseImage !== undefined || tool.needsOwnBaseImage === true,
  });
  const copies = options.copies.map((path) => resolve(path));
  const configuredFiles = configurations.flatMap(({ compose_files: files }, index) =>
    files.map((path) => resolve(roots[index] ?? "", path)),
  );
  const services = await planServices(projects, {
    names: [...new Set([...options.services, ...configurations.flatMap((one) => one.services)])],
    composeFiles: options.composeFiles.length > 0 ? options.composeFiles.map((path) => resolve(path)) : configuredFiles,
    devContainerFiles: image.devContainer?.composeFiles ?? [],
    variables: resolveVariables(options.variables),
    copies,
  });
  return {
    name: options.name,
    tool: { ...request, version: tool.version },
    baseImage: image.base,
    baseReason: image.reason,
    toolchains: image.toolchains,
    ignored: [...ignored],
    plan: {
      links,
      workingFolder,
      ...setup,
      services,
      setupSecrets: planSetupSecrets(options.setupSecrets, user),
      mirrors: options.usesMirrors ? await readMirrors(process.env, app.events) : NO_MIRRORS,
      baseBuild: image.build,
      imageParts: image.parts.length > 0 ? image.parts : undefined,
      systemPackages: [...new Set([image, ...settings].flatMap((one) => one.systemPackages))].sort(),
      environment: Object.assign({}, image.devContainer?.environment, ...settings.map((one) => one.environment)),
    },
    repositories: placements.map((one) => ({
      ...one,
      head: sources.find(({ root }) => root === one.root)?.head ?? "",
    })),
    limits: {
      user: { ...user.resource_limits, ...options.limits },
      repositories: configurations.map((one) => one.resource_limits),
    },
    network: { user: networkSettingsOf(user), repositories: configurations.map(networkSettingsOf) },
    copies,
    variables: options.variables,
    usesCache: options.usesCache,
    forceRebuild: options.forceRebuild,
  };
}

async function findTool({ tools, events }: App, name: string, repositoryRoots: readonly string[]): Promise<ToolEntry> {
  const entries = await tools.list(repositoryRoots, events);
  const found = entries.find((entry) => entry.name === name);
  if (found) return found;
  const names = entries.map((entry) => entry.name).join(", ");
  throw new UsageError(`There is no tool named ${name}`, `The tools are ${names}`);
}

/** Without the rest of the file, where a tool's settings may hold keys. */
function networkSettingsOf({ network, keys, allow_hosts, host_ports }: NetworkSettings): NetworkSettings {
  return { network, keys, allow_hosts, host_ports };
}
