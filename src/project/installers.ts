// How to install a project's dependencies, by the files that it has.

export interface Installer {
  readonly title: string;
  /** For `sh`. */
  readonly command: string;
}

/** The base may lack a package manager, and set-up has no root, so it goes to `~/.local`. */
const viaNpm = (name: string): string =>
  `command -v ${name} >/dev/null || npm install --global --prefix ~/.local ${name}`;
const PIP_INSTALL = "PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install --user";
const viaPip = (name: string): string => `command -v ${name} >/dev/null || ${PIP_INSTALL} ${name}`;
const VIA_COREPACK = "mkdir -p ~/.local/bin && corepack enable --install-directory ~/.local/bin yarn";

const installer = (title: string, preparation?: string): Installer => ({
  title,
  command: preparation ? `{ ${preparation}; } && ${title}` : title,
});

/** One list for each ecosystem. The first entry whose files all exist is used. */
const ECOSYSTEMS: readonly (readonly (readonly [files: readonly string[], Installer])[])[] = [
  [
    [["pnpm-lock.yaml"], installer("pnpm install --frozen-lockfile", viaNpm("pnpm"))],
    [["yarn.lock", ".yarnrc.yml"], installer("yarn install --immutable", VIA_COREPACK)],
    [["yarn.lock"], installer("yarn install --frozen-lockfile", viaNpm("yarn"))],
    [["bun.lock"], installer("bun install --frozen-lockfile", viaNpm("bun"))],
    [["bun.lockb"], installer("bun install --frozen-lockfile", viaNpm("bun"))],
    [["package-lock.json"], installer("npm ci")],
    [["npm-shrinkwrap.json"], installer("npm ci")],
    [["package.json"], installer("npm install --no-package-lock")],
  ],
  [
    [["uv.lock"], installer("uv sync --frozen", viaPip("uv"))],
    [["poetry.lock"], installer("poetry install", viaPip("poetry"))],
    [["requirements.txt"], { title: "pip install -r requirements.txt", command: `${PIP_INSTALL} -r requirements.txt` }],
  ],
  [[["go.sum"], installer("go mod download")]],
  [[["Cargo.lock"], installer("cargo fetch --locked")]],
  [[["Gemfile.lock"], installer("bundle install")]],
];

export function findInstallers(exists: (file: string) => boolean): Installer[] {
  return ECOSYSTEMS.flatMap((choices) => choices.find(([files]) => files.every(exists))?.[1] ?? []);
}

/** The files whose change means that dependencies must be installed again. */
export const DEPENDENCY_FILE =
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|\.yarnrc(\.yml)?|\.npmrc|bun\.lockb?|bunfig\.toml|pyproject\.toml|setup\.(py|cfg)|(uv|poetry|Cargo|Gemfile|composer)\.lock|(requirements|constraints)[^/]*(\/[^/]*)?\.txt|go\.(mod|sum|work)|Cargo\.toml|Gemfile|composer\.json|pom\.xml|[^/]*\.(gemspec|gradle(\.kts)?|patch|tgz|whl))$/;
