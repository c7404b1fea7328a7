// The files and variables that make the container's OpenCode behave like the host's.

import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { type JsonObject, parseConfig } from "../../../opencode/config-text.ts";
import { modelName } from "../../../opencode/model-choice.ts";
import { nameList } from "../../../support/text.ts";
import type { NetworkView } from "../../../tools/network.ts";
import type { Delivery } from "../../../tools/session.ts";
import { foldersDownTo } from "../../../workspace/paths.ts";
import { hostHeaderLayer } from "../providers/host-headers.ts";
import { routingLayer } from "../providers/host-ports.ts";
import { routeLoopbackUrls } from "../providers/loopback-urls.ts";
import { standInLayer } from "../providers/model-servers.ts";
import { standInPlugin } from "../providers/stand-in-plugin.ts";
import type { SessionConfig } from "../session-config.ts";
import { placeholderVariables } from "./environment.ts";
import type { Extras } from "./extras.ts";
import { CONFIG_FOLDER, STAGED_FOLDERS } from "./host-config.ts";
import { textsAt } from "./json.ts";
import { CONFIG_NAMES, mergeConfigs } from "./layers.ts";
import { Relocator } from "./relocate.ts";
import { GUARD_PLUGIN } from "./schema-guard.ts";

export async function buildDelivery(session: SessionConfig, extras: Extras, network: NetworkView): Promise<Delivery> {
  const { addressOf } = network;
  const { host, request, config } = session;
  const { files } = host;
  const relocator = new Relocator(host, request.project, addressOf);
  const texts = host.documents.map((document) => ({ ...document, text: relocator.relocate(document) }));
  await relocator.finish();
  let ownContent: JsonObject = {};
  for (const { stagedPath, source, text } of texts) {
    if (stagedPath) files.set(stagedPath, { content: text });
    else ownContent = parseConfig({ path: source, text });
  }
  if (session.variables.GOOGLE_APPLICATION_CREDENTIALS) await host.bringVariable("GOOGLE_APPLICATION_CREDENTIALS");
  warnOfWhatStaysBehind(session, [...relocator.missing, ...files.unreadable]);

  for (const name of Object.keys(extras.forcedFiles)) files.delete(join(CONFIG_FOLDER, name));
  const added = {
    ...extras.defaultFiles,
    ...extras.forcedFiles,
    ...standInPlugin(session, network),
    ...(session.isVersion2 ? {} : version1Files(session)),
  };
  for (const [name, content] of Object.entries(added)) {
    if (content !== undefined && !files.has(join(CONFIG_FOLDER, name)))
      files.set(join(CONFIG_FOLDER, name), { content });
  }
  const defaults = Object.fromEntries(Object.entries(extras.defaultConfig).filter(([key]) => !(key in config)));
  const topLayer = mergeConfigs([
    defaults,
    undoLayer(session),
    ownContent,
    routingLayer(session, addressOf),
    hostHeaderLayer(session, addressOf),
    standInLayer(session, network),
    modelLayer(session),
    extras.forcedConfig ?? {},
  ]);
  const variables = Object.entries(session.variables).map(([name, value]) => [
    name,
    name.endsWith("_BASE_URL") ? routeLoopbackUrls(value, addressOf) : value,
  ]);
  const rules = session.variables.OPENCODE_PERMISSION;
  const environment = {
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    ...(network.isLocked ? { OPENCODE_DISABLE_MODELS_FETCH: "1" } : {}),
    ...(session.isVersion2 && hidesFreeModels(session) ? { OPENCODE_DISABLE_FREE_MODELS: "1" } : {}),
    // Offline, OpenCode would retry installing a plugin or its plugin package for over a minute before it starts.
    npm_config_fetch_retries: "0",
    ...extras.environment,
    ...Object.fromEntries(variables),
    ...(rules ? { OPENCODE_PERMISSION: relocator.relocateRules(rules) } : {}),
    ...host.pathVariables,
    ...(Object.keys(topLayer).length > 0 ? { OPENCODE_CONFIG_CONTENT: JSON.stringify(topLayer) } : {}),
  };
  return { files, replaces: STAGED_FOLDERS, environment };
}

/** The project's config files that OpenCode 1 would write to. */
export function guardedFiles({ isVersion2, layers, request }: SessionConfig): string[] {
  return layers
    .filter(({ isTrusted, source, config }) => !isVersion2 && !isTrusted && /\.jsonc?$/.test(source) && !config.$schema)
    .map(({ source }) => posix.join(request.project.containerRoot, source));
}

function version1Files(session: SessionConfig): Record<string, string> {
  const guard = guardedFiles(session).length > 0 ? { [GUARD_PLUGIN.path]: GUARD_PLUGIN.text } : {};
  if (session.host.needsPackages) return guard;
  // Nothing imports the plugin package, so OpenCode is told that it is there and downloads nothing.
  const lockfile = { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } };
  return { ...guard, "node_modules/.keep": "", "package-lock.json": JSON.stringify(lockfile) };
}

/** OpenCode's undo data costs a pass over the whole tree at every step, and only its TUI can use it. */
function undoLayer({ isVersion2, request, config }: SessionConfig): JsonObject {
  if (request.launch.mode !== "prompt" || "snapshot" in config || "snapshots" in config) return {};
  return isVersion2 ? { snapshots: false } : { snapshot: false };
}

/** Keeps OpenCode 1 from picking a model that the user did not. */
function modelLayer(session: SessionConfig): JsonObject {
  const { isVersion2, model, config } = session;
  if (isVersion2) return {};
  if (model) return model.chosenBy === "recent use" ? { model: modelName(model) } : {};
  return hidesFreeModels(session) ? { disabled_providers: [...textsAt(config, "disabled_providers"), "opencode"] } : {};
}

/** OpenCode offers free hosted models without a login. They stay for a user who names them, or picks in the TUI. */
function hidesFreeModels({ model, request, ownProviders, logins, variables }: SessionConfig): boolean {
  const isWanted =
    [...ownProviders, ...logins.providers, model?.provider].includes("opencode") || "OPENCODE_API_KEY" in variables;
  return !isWanted && (model !== undefined || request.launch.mode === "prompt");
}

function warnOfWhatStaysBehind(
  { host, layers, request, variables, events }: SessionConfig,
  unreadable: readonly string[],
): void {
  if (unreadable.length > 0)
    events.warn(`Your OpenCode set-up names files that cannot be read: ${nameList(unreadable)}`);
  if (host.withheld.length > 0) {
    events.info(
      `Withheld as secret from your OpenCode set-up: ${nameList(host.withheld)}`,
      "To bring them in, set tool_configuration.opencode.copy_secret_files in ~/.patchlab/configuration.yaml",
    );
  }

  const { hostRoot, folder } = request.project;
  const projectConfigs = foldersDownTo(folder)
    .flatMap((parent) => [parent, posix.join(parent, ".opencode")])
    .flatMap((parent) => CONFIG_NAMES.map((name) => posix.join(parent, name)))
    .filter((path) => existsSync(join(hostRoot, path)) && !layers.some(({ source }) => source === path));
  const managed = ["/etc/opencode", "/Library/Application Support/opencode"].filter((path) => existsSync(path));
  const absent = [...projectConfigs, ...managed];
  if (absent.length > 0) events.warn(`This OpenCode configuration does not reach the sandbox: ${nameList(absent)}`);

  const asked = layers.flatMap(({ isTrusted, config }) =>
    isTrusted ? [] : placeholderVariables(JSON.stringify(config)),
  );
  const withheld = [...new Set(asked)].filter((name) => host.env[name] && !(name in variables) && name !== "HOME");
  if (withheld.length > 0) {
    events.warn(
      `Only the repository's config asks for ${nameList(withheld)}, so it is not forwarded`,
      "To forward a variable, use it in your own OpenCode config, or set it in ~/.patchlab/configuration.yaml",
    );
  }
}
