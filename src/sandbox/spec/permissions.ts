// All the ways in which a repository's files can widen what a sandbox gets.

import type { RepositoryConfiguration } from "../../config/configuration.ts";
import type { Permission, TrustFlag } from "../../config/trust.ts";
import type { ToolEntry } from "../../tools/registry.ts";
import type { FoundSources } from "./sources.ts";

interface RepositoryFiles {
  readonly tool: ToolEntry;
  /** The configuration whose `default_tool` chose the tool. */
  readonly proposer?: RepositoryConfiguration;
  readonly configurations: readonly RepositoryConfiguration[];
  readonly found: FoundSources;
  /** Those that the user has asked for. */
  readonly namedServices: readonly string[];
}

/** An approval is stored with a hash of the effects, so rewording one asks every user again. */
export function requestedPermissions({
  tool,
  proposer,
  configurations,
  found,
  namedServices,
}: RepositoryFiles): Permission[] {
  const permissions: Permission[] = [];
  const add = (file: { path: string; text: string }, effects: readonly string[], flag?: TrustFlag): void => {
    permissions.push({ path: file.path, text: file.text, effects, flag: flag ?? "allow-untrusted-manifests" });
  };

  if (proposer) add(proposer, [`start the tool ${tool.name}`], "allow-untrusted-default-tool");
  if (tool.manifest?.repository) add(tool.manifest, tool.effects);
  for (const configuration of configurations) {
    const ports = configuration.host_ports.map((port) => `reach port ${port} of this machine`);
    const services = configuration.services.filter((name) => !namedServices.includes(name));
    add(configuration, [...ports, ...services.map((name) => `start the service ${name}`)]);
  }
  for (const [index, settings] of found.settings.entries()) {
    const variables = settings.hostVariables.map((variable) => `read your variable ${variable}`);
    const folders = index === 0 ? found.outside.map((path) => `copy ${path} in`) : [];
    add(settings, [...variables, ...folders]);
  }
  return permissions;
}
