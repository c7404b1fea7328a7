// The base image for each kind of project, and where a project pins its version.

/** The text of a file in the project's folder. */
export type ReadFile = (name: string) => Promise<string | undefined>;

export interface Pin {
  readonly image: string;
  /** The file that asks for it. */
  readonly file: string;
}

export interface Language {
  readonly markers: readonly string[];
  readonly defaultImage: string;
  pin(read: ReadFile): Promise<Pin | undefined>;
}

/** A file, and what finds a version in its text. */
type PinSource = readonly [file: string, find: (text: string) => string | undefined];

function language(
  markers: string[],
  imageOf: (version: string) => string,
  byDefault: string,
  sources: PinSource[],
): Language {
  return {
    markers,
    defaultImage: imageOf(byDefault),
    async pin(read) {
      for (const [file, find] of sources) {
        const version = find((await read(file)) ?? "");
        if (version) return { image: imageOf(version), file };
      }
      return undefined;
    },
  };
}

const capture =
  (pattern: RegExp) =>
  (text: string): string | undefined =>
    pattern.exec(text)?.[1];

const toolVersions = (name: string, version: string): PinSource => [
  ".tool-versions",
  capture(new RegExp(`^${name}\\s+(?:[a-z]+-)?(${version})`, "m")),
];

/** The first of `supported` with a release in the range that `pattern` finds, else the first version it names. */
function fromRange(pattern: RegExp, supported: readonly string[], firstVersion: RegExp): PinSource[1] {
  return (text) => {
    const written = pattern.exec(text)?.[1];
    if (!written) return undefined;
    // Python's and Composer's spellings, as npm's.
    const range = written
      .replace(/~=\s*(\d+\.\d+)(?![.\d])/g, "^$1")
      .replace(/([~=])=/g, "$1")
      .replace(/!=[^,]*|,/g, " ")
      .replace(/\|+/g, "||");
    const latestOf = (version: string): string => `${version}.99.99`.split(".").slice(0, 3).join(".");
    return (
      supported.find((version) => Bun.semver.satisfies(latestOf(version), range)) ?? firstVersion.exec(written)?.[0]
    );
  };
}

const MINOR = String.raw`\d+\.\d+`;

export const LANGUAGES: readonly Language[] = [
  language(["package.json"], (version) => `node:${version}-slim`, "22", [
    [".nvmrc", capture(/^v?(\d+)/m)],
    [".node-version", capture(/^v?(\d+)/m)],
    toolVersions("nodejs", String.raw`\d+`),
    ["package.json", fromRange(/"engines"\s*:\s*\{[^}]*"node"\s*:\s*"([^"]+)"/, ["22", "24", "26"], /\d+/)],
  ]),
  language(["pyproject.toml", "requirements.txt"], (version) => `python:${version}-slim`, "3.13", [
    [".python-version", capture(/^(\d+\.\d+)/m)],
    toolVersions("python", MINOR),
    [
      "pyproject.toml",
      fromRange(/^(?:requires-)?python\s*=\s*["']([^"']+)/m, ["3.13", "3.14", "3.12", "3.11"], /\d+\.\d+/),
    ],
  ]),
  language(["go.mod"], (version) => `golang:${version}`, "1", [
    ["go.mod", capture(/^toolchain go(\d+\.\d+)/m)],
    // The line is a minimum, and the images before 1.21 are on a Debian that no longer gets packages.
    ["go.mod", capture(/^go (1\.(?:2[1-9]|[3-9]\d))/m)],
  ]),
  language(["Cargo.toml"], (version) => `rust:${version}-slim`, "1", [
    ["rust-toolchain.toml", capture(/^channel\s*=\s*["'](\d[\d.]+)/m)],
    ["rust-toolchain", capture(/^(?:channel\s*=\s*["'])?(\d[\d.]+)/m)],
  ]),
  language(["Gemfile"], (version) => `ruby:${version}-slim`, "3.4", [
    [".ruby-version", capture(/^(?:ruby-)?(\d+\.\d+)/m)],
    toolVersions("ruby", MINOR),
    ["Gemfile", capture(/^ruby\s+["'](?:~>\s*)?(\d+\.\d+)/m)],
  ]),
  language(["pom.xml", "build.gradle", "build.gradle.kts"], (version) => `eclipse-temurin:${version}`, "21", [
    [".java-version", capture(/^(?:1\.)?(\d+)/m)],
    toolVersions("java", String.raw`\d+`),
    ["pom.xml", capture(/<(?:maven\.compiler\.release|java\.version)>(?:1\.)?(\d+)/)],
    ["build.gradle", capture(/JavaLanguageVersion\.of\((\d+)/)],
    ["build.gradle.kts", capture(/JavaLanguageVersion\.of\((\d+)/)],
  ]),
  language(["composer.json"], (version) => `php:${version}-cli`, "8.4", [
    ["composer.json", fromRange(/"php"\s*:\s*"([^"]+)"/, ["8.4", "8.5", "8.3"], /\d+\.\d+/)],
  ]),
];
