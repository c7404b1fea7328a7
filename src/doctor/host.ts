// The checks that need no container.
import { existsSync } from "node:fs";
import { DEFAULT_VERSION, findHostOpenCode } from "../adapters/opencode/install.ts";
import { configurationPath, readConfiguration, readRepositoryConfiguration } from "../config/configuration.ts";
import { currentEngineAddress, Engine } from "../engine/docker/command.ts";
import { repositoryTop } from "../handoff/workspace.ts";
import { type ConfigLocation, readConfigFiles } from "../opencode/config-file.ts";
import { overallStatus, planInstall } from "../opencode/owned-files.ts";
import { openCodeFolders } from "../opencode/paths.ts";
import { PLUGIN_NAMES } from "../plugins/catalogue.ts";
import { ownedPlugin } from "../plugins/installer.ts";
import { npmRivalWarnings } from "../plugins/npm-rival.ts";
import { type Diagnosis, ok, warning } from "../support/diagnosis.ts";
import { PatchlabError } from "../support/errors.ts";
import { requireMergingGit } from "../workspace/git-version.ts";

export async function checkGit(): Promise<Diagnosis> {
  return ok(`git ${await requireMergingGit()}`);
}

export async function checkEngine(): Promise<Diagnosis> {
  const engine = new Engine(await currentEngineAddress());
  const server = await engine.text(["version", "--format={{.Server.Version}} on {{.Server.Os}}/{{.Server.Arch}}"]);
  if (server.includes(" on linux/")) return ok(`Docker ${server}`);
  throw new PatchlabError(`Docker ${server} cannot run Linux images`, { hints: ["Switch it to Linux containers"] });
}

export async function checkSettings(): Promise<Diagnosis> {
  const root = repositoryTop(process.cwd());
  const [, repository] = await Promise.all([readConfiguration(), root ? readRepositoryConfiguration(root) : undefined]);
  const paths = new Set([configurationPath(), ...(repository ? [repository.path] : [])].filter(existsSync));
  return ok([...paths].join(", ") || "The defaults");
}

export async function checkOpenCode(): Promise<Diagnosis> {
  const host = await findHostOpenCode();
  if (host) return ok(`OpenCode ${host.version}`);
  return warning(
    `No working opencode on PATH, so sandboxes get OpenCode ${DEFAULT_VERSION}`,
    "To log in to a provider, install it: npm install -g opencode-ai",
  );
}

export async function checkOpenCodeConfig(): Promise<Diagnosis> {
  const files = (await Promise.all(configLocations().map(readConfigFiles))).flat();
  return ok(files.map(({ path }) => path).join(", ") || "None");
}

export async function checkPlugins(): Promise<Diagnosis> {
  const plugins = await Promise.all(
    PLUGIN_NAMES.map(async (name) => {
      const status = overallStatus(await planInstall(ownedPlugin(name, openCodeFolders().config)));
      return { name, status };
    }),
  );
  const summary = plugins.map(({ name, status }) => `${name} ${status === "missing" ? "not installed" : status}`);
  const fixes = plugins.flatMap(({ name, status }) => {
    if (status === "outdated") return [`Update it: patchlab plugin install ${name}`];
    return status === "edited" ? [`Restore it: patchlab plugin install ${name} --force`] : [];
  });
  if (plugins.some(({ name, status }) => name === "handoff" && status !== "missing"))
    fixes.push(...(await Promise.all(configLocations().map(npmRivalWarnings))).flat());
  return fixes.length > 0 ? warning(summary.join(", "), ...fixes) : ok(summary.join(", "));
}

function configLocations(): ConfigLocation[] {
  return [
    { scope: "global", folder: openCodeFolders().config },
    { scope: "project", folder: repositoryTop(process.cwd()) ?? process.cwd() },
  ];
}
