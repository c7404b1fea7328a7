// The package registries that the user's own settings name, as settings for a container. No password comes along.

import { existsSync } from "node:fs";
import * as v from "valibot";
import type { Events } from "../../support/events.ts";
import { readText } from "../../support/files.ts";
import { homeFolder } from "../../support/paths.ts";
import type { Environment } from "../../support/process.ts";
import type { Parsed } from "../../support/schemas.ts";
import { Texts } from "../../support/schemas.ts";
import { nameList } from "../../support/text.ts";
import { parseIni } from "./ini.ts";
import type { MirrorSettings } from "./settings.ts";
import { GO_SETTINGS, MIRROR_SETTINGS } from "./settings.ts";

export const Mirrors = v.object({
  /** Settings files, by their path from the container's home. */
  files: v.record(v.string(), v.string()),
  environment: v.record(v.string(), v.string()),
  /** Of every address in them. */
  origins: Texts,
});
export type Mirrors = Parsed<typeof Mirrors>;

export const NO_MIRRORS: Mirrors = { files: {}, environment: {}, origins: [] };

const ADDRESS = /\b(https?:\/\/)(?:[^\s/]*@)?([^\s"'<>,|?#]+)(?:[?#][^\s"'<>,|]*)?/g;
const MIRROR_VARIABLE = new RegExp(
  `^(${[
    "npm_config_registry|NPM_CONFIG_REGISTRY|YARN_NPM_REGISTRY_SERVER|COREPACK_NPM_REGISTRY",
    "PIP_(EXTRA_)?INDEX_URL|PIP_TRUSTED_HOST",
    "UV_(DEFAULT_)?INDEX|UV_(EXTRA_)?INDEX_URL",
    "CARGO_REGISTRIES_\\w+_INDEX",
    GO_SETTINGS,
  ].join("|")})$`,
);

export async function readMirrors(env: Environment, events: Events): Promise<Mirrors> {
  const read = async ({ target, sources, extract }: MirrorSettings): Promise<[string, string][]> => {
    const paths = sources(homeFolder(env), env).filter((path) => path !== undefined);
    try {
      const texts = (await Promise.all(paths.map((path) => readText(path)))).filter((text) => text !== undefined);
      const kept = texts.length > 0 && extract(texts, withoutLogins);
      return kept ? [[target, kept]] : [];
    } catch {
      // The parser's message may quote a password.
      events.warn(`Cannot read ${nameList(paths.filter(existsSync))}, so the sandbox goes without its mirrors`);
      return [];
    }
  };
  const files = Object.fromEntries((await Promise.all(MIRROR_SETTINGS.map(read))).flat());
  const variables = Object.entries(env).filter(([name, value]) => value && MIRROR_VARIABLE.test(name));
  const environment = Object.fromEntries(variables.map(([name, value = ""]) => [name, withoutLogins(value)]));
  // Corepack downloads package managers, and reads no .npmrc.
  const registry = env.npm_config_registry ?? env.NPM_CONFIG_REGISTRY ?? parseIni(files[".npmrc"] ?? "")[""]?.registry;
  if (registry) environment.COREPACK_NPM_REGISTRY ??= withoutLogins(registry).replace(/\/$/, "");

  const addresses = [...Object.values(files), ...Object.values(environment)].join("\n").match(ADDRESS) ?? [];
  return { files, environment, origins: [...new Set(addresses.flatMap((url) => URL.parse(url)?.origin ?? []))] };
}

/** A query may hold a token too. */
export function withoutLogins(text: string): string {
  return text.replace(ADDRESS, "$1$2");
}
