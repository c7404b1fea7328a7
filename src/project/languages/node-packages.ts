// Installs a Node project with the package manager that wrote its lockfile, at a version that can read it.

import * as v from "valibot";
import type { Folder } from "../folder.ts";
import { commandLine, type Installer, installer, plainVersion } from "../language.ts";
import { allows, parseRange } from "../ranges.ts";
import { managedVersion } from "../version-managers.ts";

const MANAGERS = ["pnpm", "yarn", "bun", "npm"] as const;
type Manager = (typeof MANAGERS)[number];

const LOCKFILES: Readonly<Record<Manager, readonly string[]>> = {
  pnpm: ["pnpm-lock.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};
export const NODE_LOCKFILES = Object.values(LOCKFILES).flat();

const Text = v.optional(v.string());
// Old packages have a list for `engines`.
const Versions = v.fallback(v.object({ node: Text, npm: Text, pnpm: Text, yarn: Text, bun: Text }), {});
const DevEngine = v.object({ name: v.string(), version: Text });
const DevEngines = v.pipe(
  v.optional(v.union([v.array(DevEngine), DevEngine]), []),
  v.transform((engines) => [engines].flat()),
);
const PackageJson = v.object({
  packageManager: Text,
  workspaces: v.optional(v.unknown()),
  dependencies: v.optional(v.unknown()),
  devDependencies: v.optional(v.unknown()),
  engines: v.optional(Versions, {}),
  volta: v.optional(Versions, {}),
  devEngines: v.optional(v.object({ runtime: DevEngines, packageManager: DevEngines }), {}),
});
type PackageJson = v.InferOutput<typeof PackageJson>;

export function readPackageJson(folder: Folder): PackageJson {
  return folder.parse("package.json", "JSON", PackageJson) ?? v.parse(PackageJson, {});
}

export function nodeInstaller(folder: Folder): Installer {
  const declared = declaredManager(folder);
  const isLockedBy = (name: Manager): boolean => LOCKFILES[name].some((file) => folder.has(file));
  const manager = declared?.name ?? MANAGERS.find(isLockedBy) ?? (folder.has("pnpm-workspace.yaml") ? "pnpm" : "npm");
  const version = declared?.version ?? versionFor(manager, folder);
  const isLocked = isLockedBy(manager);
  if (manager === "npm")
    return installer(
      isLocked ? "npm ci" : "npm install --no-package-lock",
      ...(version ? [provide("npm", version)] : []),
    );

  const isModernYarn = manager === "yarn" && !/^\D*[01]\b/.test(version ?? "1");
  const frozen = isModernYarn ? "--immutable" : "--frozen-lockfile";
  // Set-up runs with CI=true, which makes these two refuse to write a lockfile.
  const free = isModernYarn ? "--no-immutable" : manager === "pnpm" ? "--no-frozen-lockfile" : "";
  const preparation = provide(manager, version, isModernYarn ? "@yarnpkg/cli-dist" : manager);
  return installer(`${manager} install ${isLocked ? frozen : free}`.trim(), preparation);
}

function declaredManager(folder: Folder): { name: Manager; version?: string } | undefined {
  const { packageManager, devEngines } = readPackageJson(folder);
  const [devEngine] = devEngines.packageManager;
  const text = packageManager ?? (devEngine && `${devEngine.name}@${devEngine.version ?? "*"}`);
  if (text === undefined) return undefined;
  const [, given, version = ""] = /^(\w+)@([^+]*)/.exec(text) ?? [];
  const name = MANAGERS.find((manager) => manager === given);
  if (name && parseRange(version)) return { name, version: plainVersion(version) && version.replace(/^v/, "") };
  return folder.ignore("package.json", `the package manager ${JSON.stringify(text.slice(0, 60))} is not understood`);
}

/** A pin, else what wrote the lockfile if the project allows that, else the range that it allows. */
function versionFor(manager: Manager, folder: Folder): string | undefined {
  const { volta, engines, devEngines } = readPackageJson(folder);
  const pinned = plainVersion(volta[manager] ?? "") ?? managedVersion(folder, manager);
  // Node brings an npm that suits it.
  if (pinned || manager === "npm") return pinned;
  const writers = lockfileWriters(manager, folder);
  const declared = devEngines.packageManager.find(({ name }) => name === manager)?.version;
  const range = parseRange(declared ?? engines[manager] ?? "");
  return range ? (writers.find((major) => allows(range, major)) ?? range.allowed) : writers[0];
}

/** The major versions that write a lockfile of this form, likeliest first. */
function lockfileWriters(manager: Manager, folder: Folder): string[] {
  // Lockfiles can be huge, and say their format at the top.
  const start = folder.text(LOCKFILES[manager][0] ?? "")?.slice(0, 1000) ?? "";
  if (manager === "pnpm") {
    const format = Number(/^lockfileVersion:\s*["']?([\d.]+)/m.exec(start)?.[1] ?? 9);
    if (format >= 9) return start.startsWith("---") ? ["11", "12"] : ["10", "9", "11", "12"];
    return [format >= 6 ? "8" : format >= 5.4 ? "7" : "6"];
  }
  if (manager !== "yarn") return [];
  const format = /^__metadata:\s+version: (\d+)/m.exec(start)?.[1];
  if (format) return [Number(format) >= 7 ? "4" : Number(format) >= 5 ? "3" : "2"];
  return [folder.has(".yarnrc.yml") && !start.includes("yarn lockfile v1") ? "4" : "1"];
}

/** From the npm registry, since newer Node has no Corepack. Set-up has no root, so it goes to `~/.local`. */
function provide(program: Manager, version: string | undefined, name: string = program): string {
  const install = `npm install --global --force --prefix ~/.local ${commandLine(version ? `${name}@${version}` : name)}`;
  if (!version) return `command -v ${program} >/dev/null || ${install}`;
  if (!/^[\d.]+$/.test(version)) return install;
  return `case $(${program} --version 2>/dev/null || true). in ${version}.*) ;; *) ${install} ;; esac`;
}
