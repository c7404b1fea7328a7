import type { Folder } from "../folder.ts";
import { COMPILER, installer, type Language, type Pin, pinIn, plainVersion } from "../language.ts";
import { isWithin } from "../ranges.ts";

const ON_BOOKWORM = "~3.1.5 || >=3.2.3";

/** The headers that common gems are built against. */
const HEADERS: Readonly<Record<string, string>> = {
  pg: "libpq-dev",
  mysql2: "default-libmysqlclient-dev",
  trilogy: "libssl-dev",
  openssl: "libssl-dev",
  sqlite3: "libsqlite3-dev",
};

export const RUBY: Language = {
  name: "ruby",
  toolNames: ["ruby"],
  managerNames: ["bundler"],
  markers: ["Gemfile"],
  lockfiles: ["Gemfile.lock"],
  versionFiles: [".ruby-version"],
  versions: ["3.4", "4.0", "3.3", "3.2", "3.1", "3.0", "2.7"],
  usableAsBase: ON_BOOKWORM,
  readVersion: (pinned) => (pinned === "latest" ? "4" : plainVersion(pinned.replace(/^ruby-|-?p\d+$|@.*/g, ""))),
  pins,
  image: (version) => `ruby:${version}-slim`,
  part: (version) => ({
    // It is compiled on its image's system, and runs on no older one.
    image: `ruby:${version}-slim${isWithin(version, ON_BOOKWORM) ? "-bookworm" : ""}`,
    program: "ruby",
    paths: ["/usr/local"],
    needsLibraries: true,
    writableFolders: ["/usr/local/bundle"],
    programFolders: ["/usr/local/bundle/bin"],
    environment: { GEM_HOME: "/usr/local/bundle", BUNDLE_APP_CONFIG: "/usr/local/bundle" },
  }),
  needs(folder) {
    const gems = [...folder.lines("Gemfile"), ...folder.lines("Gemfile.lock")].join("\n");
    const headers = Object.entries(HEADERS).filter(([gem]) => new RegExp(`["']${gem}["']|^${gem} \\(`, "m").test(gems));
    return {
      installers: [installer("bundle install")],
      // Even json, racc and psych, which nearly every bundle has, are compiled.
      systemPackages: [...COMPILER, "libyaml-dev", "tzdata", ...headers.map(([, name]) => name)],
    };
  },
};

function pins(folder: Folder): Pin[] {
  const line = folder.lines("Gemfile").find((text) => /^ruby[\s(]+["']/.test(text)) ?? "";
  // Options such as `patchlevel:` follow the versions.
  const versions = [...line.replace(/,\s*(\w+:|:\w).*/, "").matchAll(/["']([^"']+)["']/g)].map(([, text]) => text);
  const text = versions.join(", ");
  const locked = /^RUBY VERSION\s+ruby (\S+)/m.exec(folder.text("Gemfile.lock") ?? "")?.[1];
  return [
    ...pinIn("Gemfile", plainVersion(text) ? "version" : "range", text),
    ...pinIn("Gemfile.lock", "version", locked),
  ];
}
