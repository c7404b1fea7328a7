// Where each package manager keeps its registries, and which of its settings say nothing else.

import { join } from "node:path";
import * as v from "valibot";
import type { Environment } from "../../support/process.ts";
import { parseIni } from "./ini.ts";

export interface MirrorSettings {
  /** From the container's home. */
  readonly target: string;
  /** On the host. Later ones win. */
  sources(home: string, env: Environment): (string | undefined)[];
  /** The file for the container, or nothing if they name no registry. Every value goes through `clean`. */
  extract(texts: readonly string[], clean: (value: string) => string): string | undefined;
}

export const GO_SETTINGS = "GOPROXY|GOSUMDB|GOPRIVATE|GONOPROXY|GONOSUMDB";

const UvSettings = v.object({
  "index-url": v.optional(v.string()),
  "extra-index-url": v.optional(v.array(v.string())),
  index: v.optional(
    v.array(
      v.object({
        name: v.optional(v.string()),
        url: v.string(),
        default: v.optional(v.boolean()),
        explicit: v.optional(v.boolean()),
      }),
    ),
  ),
});

const CargoSettings = v.object({
  registries: v.optional(v.record(v.string(), v.object({ index: v.optional(v.string()) }))),
  source: v.optional(
    v.record(v.string(), v.object({ registry: v.optional(v.string()), "replace-with": v.optional(v.string()) })),
  ),
});

const YarnSettings = v.object({
  npmRegistryServer: v.optional(v.string()),
  npmScopes: v.optional(v.record(v.string(), v.object({ npmRegistryServer: v.optional(v.string()) }))),
  unsafeHttpWhitelist: v.optional(v.array(v.string())),
});

const MavenMirror = v.object({ id: v.optional(v.string()), mirrorOf: v.string(), url: v.string() });
const MavenSettings = v.object({
  settings: v.union([
    v.object({ mirrors: v.object({ mirror: v.union([v.array(MavenMirror), MavenMirror]) }) }),
    v.pipe(
      v.unknown(),
      v.transform(() => undefined),
    ),
  ]),
});

/** On Linux and on macOS. */
function configFolders(home: string, env: Environment): [usual: string, apple: string] {
  return [env.XDG_CONFIG_HOME || join(home, ".config"), join(home, "Library/Application Support")];
}

export const MIRROR_SETTINGS: readonly MirrorSettings[] = [
  {
    target: ".npmrc",
    sources: (home, env) => [env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG ?? join(home, ".npmrc")],
    extract: iniKeys(/^(@[\w.-]+:)?registry$/),
  },
  {
    target: ".yarnrc.yml",
    sources: (home) => [join(home, ".yarnrc.yml")],
    extract: structured(
      YarnSettings,
      (text) => Bun.YAML.parse(text) ?? {},
      (value) => Bun.YAML.stringify(value, null, 2),
    ),
  },
  {
    target: ".config/pip/pip.conf",
    sources: (home, env) => [
      "/etc/pip.conf",
      join(home, ".pip/pip.conf"),
      ...configFolders(home, env).map((folder) => join(folder, "pip/pip.conf")),
      env.PIP_CONFIG_FILE,
    ],
    extract: iniKeys(/^((extra[-_])?index[-_]url|trusted[-_]host)$/i),
  },
  {
    target: ".config/uv/uv.toml",
    sources: (home, env) => ["/etc/uv/uv.toml", join(configFolders(home, env)[0], "uv/uv.toml"), env.UV_CONFIG_FILE],
    extract: structured(UvSettings, Bun.TOML.parse, Bun.TOML.stringify),
  },
  {
    target: ".cargo/config.toml",
    sources: (home, env) => ["config.toml", "config"].map((name) => join(env.CARGO_HOME || join(home, ".cargo"), name)),
    extract: structured(CargoSettings, Bun.TOML.parse, Bun.TOML.stringify),
  },
  {
    target: ".config/go/env",
    sources: (home, env) =>
      env.GOENV ? [env.GOENV] : configFolders(home, env).map((folder) => join(folder, "go/env")),
    extract: iniKeys(new RegExp(`^(${GO_SETTINGS})$`)),
  },
  {
    target: ".m2/settings.xml",
    sources: (home) => [join(home, ".m2/settings.xml")],
    extract: structured(MavenSettings, Bun.XML.parse, (value) => Bun.XML.stringify(value, null, 2)),
  },
];

function iniKeys(wanted: RegExp): MirrorSettings["extract"] {
  return (texts, clean) => {
    const sections = Object.entries(parseIni(texts.join("\n[]\n"))).flatMap(([section, values]) => {
      const kept = Object.entries(values).filter(([key]) => wanted.test(key));
      const lines = kept.map(([key, value]) => `${key}=${clean(value)}\n`);
      return lines.length > 0 ? [section && `[${section}]\n`, ...lines] : [];
    });
    return sections.join("") || undefined;
  };
}

/** `schema` drops every key that it does not list. */
function structured(
  schema: v.GenericSchema<unknown, object>,
  parse: (text: string) => unknown,
  format: (value: unknown) => string | undefined,
): MirrorSettings["extract"] {
  return (texts, clean) => {
    const merged = JSON.stringify(Object.assign({}, ...texts.map((text) => v.parse(schema, parse(text)))));
    if (!merged.includes("://")) return undefined;
    return format(JSON.parse(merged, (_key, value) => (typeof value === "string" ? clean(value) : value)));
  };
}
