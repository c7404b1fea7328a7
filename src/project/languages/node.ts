import type { Folder } from "../folder.ts";
import { COMPILER, type Language, pinIn, plainVersion } from "../language.ts";
import { NODE_LOCKFILES, nodeInstaller, readPackageJson } from "./node-packages.ts";

/** What nvm and mise call a release, with or without `lts/` before it. */
const ALIASES = new Map(
  Object.entries({
    argon: "4",
    boron: "6",
    carbon: "8",
    dubnium: "10",
    erbium: "12",
    fermium: "14",
    gallium: "16",
    hydrogen: "18",
    iron: "20",
    jod: "22",
    krypton: "24",
    lts: "24",
    "*": "24",
    node: "26",
    stable: "26",
    current: "26",
    latest: "26",
  }),
);

/** Packages that addons are built with. */
const BUILDS_ADDON = /(^|[\s"'/])(node-gyp|nan|node-addon-api|prebuild-install|node-pre-gyp)["'@:/]/m;

const image = (version: string): string => `node:${version}-slim`;

export const NODE: Language = {
  name: "node",
  toolNames: ["node", "nodejs"],
  managerNames: ["npm", "pnpm", "yarn", "bun"],
  markers: ["package.json"],
  lockfiles: NODE_LOCKFILES,
  covers(outer, inner) {
    const { dependencies, devDependencies } = readPackageJson(inner);
    const isWorkspace =
      readPackageJson(outer).workspaces || outer.has("pnpm-workspace.yaml") || outer.has("lerna.json");
    return Boolean(isWorkspace) || !(dependencies || devDependencies);
  },
  versionFiles: [".nvmrc", ".node-version"],
  versions: ["22", "24", "26", "20", "18", "16", "14", "12", "10"],
  usableAsBase: "^18.16.1 || >=20.3.1",
  readVersion: (pinned) => plainVersion(pinned) ?? ALIASES.get(pinned.toLowerCase().replace(/^lts[/-]/, "")),
  pins(folder) {
    const { volta, engines, devEngines } = readPackageJson(folder);
    return [
      ...pinIn("package.json", "version", volta.node),
      ...pinIn("package.json", "range", devEngines.runtime.find(({ name }) => name === "node")?.version),
      ...pinIn("package.json", "range", engines.node),
    ];
  },
  image,
  // Yarn is in /opt.
  part: (version) => ({ image: image(version), program: "node", paths: ["/usr/local", "/opt"], needsLibraries: true }),
  needs: (folder) => ({
    installers: [nodeInstaller(folder)],
    systemPackages: buildsAddon(folder) ? [...COMPILER, "python3"] : [],
  }),
};

function buildsAddon(folder: Folder): boolean {
  const mentionsBuilder = (file: string): boolean => BUILDS_ADDON.test(folder.text(file) ?? "");
  return folder.has("binding.gyp") || ["package.json", ...NODE_LOCKFILES].some(mentionsBuilder);
}
