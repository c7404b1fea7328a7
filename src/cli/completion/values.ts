import { readConfigFiles } from "../../opencode/config-file.ts";
import { PACK_NAMES } from "../../packs/catalogue.ts";
import { PLUGIN_NAMES } from "../../plugins/catalogue.ts";
import { globalConfig, profileNames } from "../../profiles/profiles.ts";
import type { App } from "../../sandbox/app.ts";
import { listSandboxes } from "../../sandbox/find.ts";
import { stripControlCodes } from "../../support/text.ts";
import type { Parameter } from "../command.ts";

export interface Suggestion {
  readonly word: string;
  readonly description: string;
}

type Source = (app: App, typed: string) => Promise<Suggestion[]>;

/** By parameter name, or by the first word of a command and a parameter name, which wins. */
const SOURCES: Readonly<Record<string, Source>> = {
  id: sandboxes,
  "apply target": sandboxes,
  profile: profiles,
  "profile name": profiles,
  // There the flag takes name:provider/model.
  "sync profile": async () => [],
  escalate: profileList,
  with: profileList,
  tool: async ({ tools, events }) => plain((await tools.list([], events)).map(({ name }) => name)),
  pack: async () => plain(PACK_NAMES),
  "pack name": async () => plain(PACK_NAMES),
  "plugin name": async () => plain(PLUGIN_NAMES),
};

/** `path` names the command, such as `profile show`. */
export async function suggestValues(
  app: App,
  path: string,
  name: string,
  parameter: Parameter,
  typed: string,
): Promise<Suggestion[]> {
  if (parameter.type === "enum") return plain(parameter.options ?? []);
  const source = SOURCES[`${path.split(" ")[0]} ${name}`] ?? SOURCES[name];
  return source ? source(app, typed) : [];
}

async function sandboxes(app: App): Promise<Suggestion[]> {
  return (await listSandboxes(app)).flatMap(({ id, record }) => {
    const roots = record.repositories.map(({ root }) => root).join(", ");
    const description = stripControlCodes(roots).replace(/\s/g, " ");
    return [...(record.name ? [record.name] : []), id].map((word) => ({ word, description }));
  });
}

async function profiles(): Promise<Suggestion[]> {
  return plain(profileNames(await readConfigFiles(globalConfig())));
}

async function profileList(_app: App, typed: string): Promise<Suggestion[]> {
  const chosen = typed.split(",").slice(0, -1);
  const others = (await profiles()).filter(({ word }) => !chosen.includes(word));
  return plain(others.map(({ word }) => [...chosen, word].join(",")));
}

function plain(words: readonly string[]): Suggestion[] {
  return words.map((word) => ({ word, description: "" }));
}
