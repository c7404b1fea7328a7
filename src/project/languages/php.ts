import * as v from "valibot";
import type { Folder } from "../folder.ts";
import { commandLine, installer, type Language, type Needs, pinIn, plainVersion } from "../language.ts";
import { isWithin } from "../ranges.ts";
import { managedVersion } from "../version-managers.ts";

const ON_BOOKWORM = "~8.1.21 || >=8.2.8";

/** The extensions of the official image. */
const BUILT_IN =
  /^ext-(ctype|curl|date|dom|fileinfo|filter|hash|iconv|json|libxml|mbstring|mysqlnd|openssl|pcre|pdo|pdo_sqlite|phar|posix|random|readline|reflection|session|simplexml|sodium|spl|sqlite3|standard|tokenizer|xml|xmlreader|xmlwriter|zend-opcache|zlib)$/i;

// PHP writes an empty table as a list.
const Requirements = v.optional(v.union([v.strictTuple([]), v.record(v.string(), v.string())]), {});
const Package = v.pipe(
  v.object({ require: Requirements, "require-dev": Requirements }),
  v.transform((tables) => ({
    required: new Map<string, string>(Object.entries(tables.require)),
    forTests: Object.keys(tables["require-dev"]),
  })),
);
const Lockfile = v.object({
  packages: v.optional(v.array(Package), []),
  "packages-dev": v.nullish(v.array(Package), []),
});

export const PHP: Language = {
  name: "php",
  toolNames: ["php"],
  managerNames: ["composer"],
  markers: ["composer.json"],
  lockfiles: ["composer.lock"],
  versionFiles: [".php-version"],
  versions: ["8.4", "8.5", "8.3", "8.2", "8.1", "8.0", "7.4"],
  usableAsBase: ON_BOOKWORM,
  readVersion: (pinned) => (pinned === "latest" ? "8" : plainVersion(pinned)),
  pins: (folder) =>
    pinIn("composer.json", "composer range", folder.parse("composer.json", "JSON", Package)?.required.get("php")),
  image: (version) => `php:${version}-cli`,
  part: (version) => ({
    // It is compiled on its image's system, and runs on no older one.
    image: `php:${version}-cli${isWithin(version, ON_BOOKWORM) ? "-bookworm" : ""}`,
    program: "php",
    paths: ["/usr/local"],
    needsLibraries: true,
  }),
  needs,
};

function needs(folder: Folder): Needs {
  const missing = requiredNames(folder).filter((name) => /^ext-[\w-]+$/.test(name) && !BUILT_IN.test(name));
  if (missing.length > 0)
    folder.ignore(
      "composer.json",
      `the official image lacks ${missing.join(", ")} (a dev container can add extensions)`,
    );
  const image = `composer:${managedVersion(folder, "composer") ?? "2"}`;
  const flags = missing.map((name) => `--ignore-platform-req=${name}`);
  return {
    installers: [installer(commandLine("composer", "install", "--no-interaction", ...flags))],
    parts: [{ image, program: "composer", paths: ["/usr/bin/composer"], systemPackages: ["unzip"] }],
  };
}

function requiredNames(folder: Folder): string[] {
  const own = folder.parse("composer.json", "JSON", Package);
  const locked = Object.values(folder.parse("composer.lock", "JSON", Lockfile) ?? {}).flat();
  const required = [...(own ? [own] : []), ...locked].flatMap((one) => [...one.required.keys()]);
  return [...new Set([...required, ...(own?.forTests ?? [])])];
}
