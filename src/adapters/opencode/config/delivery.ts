// The files and variables that make the container's OpenCode behave like the host's.

import { join, posix } from "node:path";
import { type JsonObject, parseConfig } from "../../../opencode/config-text.ts";
import { unattendedNote } from "../../../profiles/unattended.ts";
import type { NetworkView } from "../../../tools/network.ts";
import type { Delivery } from "../../../tools/session.ts";
import { INNER_BASELINE_REF } from "../../../workspace/transfer.ts";
import { mergeConfigs } from "../../shared/json.ts";
import { routeLoopbackUrls } from "../../shared/urls.ts";
import { hostHeaderLayer } from "../providers/host-headers.ts";
import { routingLayer } from "../providers/host-ports.ts";
import { standInLayer } from "../providers/model-servers.ts";
import { standInPlugin } from "../providers/stand-in-plugin.ts";
import type { SessionConfig } from "../session-config.ts";
import type { Extras } from "./extras.ts";
import { CONFIG_FOLDER, STAGED_FOLDERS } from "./host-config.ts";
import { warnOfWhatStaysBehind } from "./left-behind.ts";
import { Relocator } from "./relocate.ts";
import { GUARD_PLUGIN } from "./schema-guard.ts";

export async function buildDelivery(session: SessionConfig, extras: Extras, network: NetworkView): Promise<Delivery> {
  const { dialect, host, request, config, model } = session;
  const { files } = host;
  const relocator = new Relocator(host, request.project, network);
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
    ...(guardedFiles(session).length > 0 ? { [GUARD_PLUGIN.path]: GUARD_PLUGIN.text } : {}),
    ...(host.needsPackages ? {} : dialect.filesWithoutPackages),
  };
  for (const [name, content] of Object.entries(added)) {
    if (content !== undefined && !files.has(join(CONFIG_FOLDER, name)))
      files.set(join(CONFIG_FOLDER, name), { content });
  }
  addNote(session);
  const defaults = Object.fromEntries(Object.entries(extras.defaultConfig).filter(([key]) => !(key in config)));
  const modelHold = dialect.holdModel({ model, config, hidesFreeModels: hidesFreeModels(session) });
  const topLayer = mergeConfigs([
    defaults,
    undoLayer(session),
    ownContent,
    routingLayer(session, network),
    hostHeaderLayer(session, network),
    standInLayer(session, network),
    modelHold.config ?? {},
    extras.forcedConfig ?? {},
  ]);
  const variables = Object.entries(session.variables).map(([name, value]) => [
    name,
    name.endsWith("_BASE_URL") ? routeLoopbackUrls(value, network) : value,
  ]);
  const rules = session.variables.OPENCODE_PERMISSION;
  const environment = {
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    ...(network.isLocked ? { OPENCODE_DISABLE_MODELS_FETCH: "1" } : {}),
    ...modelHold.environment,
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

/** It goes after the user's own instructions, which every agent and subagent gets. */
function addNote(session: SessionConfig): void {
  const { files } = session.host;
  const note = noteFor(session);
  if (!note) return;
  const path = join(CONFIG_FOLDER, "AGENTS.md");
  // OpenCode reads the second only while there is no first.
  const own = files.text(path) ?? files.text(".claude/CLAUDE.md");
  files.set(path, { content: own ? `${own}\n\n${note}` : note });
}

function noteFor({ request, choices, config }: SessionConfig): string | undefined {
  // In the TUI no prompt is ours to carry it.
  if (request.launch.mode === "interactive") return request.note?.();
  const agent = choices.agent ?? request.conversation?.agent ?? config.default_agent;
  const isUnattended = request.launch.mode === "prompt" && typeof agent === "string";
  return isUnattended ? unattendedNote(agent, INNER_BASELINE_REF) : undefined;
}

/** The project's config files that OpenCode would write to. */
export function guardedFiles({ dialect, layers, request }: SessionConfig): string[] {
  if (!dialect.addsSchema) return [];
  return layers
    .filter(({ isTrusted, source, config }) => !isTrusted && /\.jsonc?$/.test(source) && !config.$schema)
    .map(({ source }) => posix.join(request.project.containerRoot, source));
}

/** OpenCode's undo data costs a pass over the whole tree at every step, and only its TUI can use it. */
function undoLayer({ dialect, request, config }: SessionConfig): JsonObject {
  if (request.launch.mode !== "prompt" || "snapshot" in config || "snapshots" in config) return {};
  return dialect.withoutUndo;
}

/** OpenCode offers free hosted models without a login. They stay for a user who names them, or picks in the TUI. */
function hidesFreeModels({ model, request, ownProviders, logins, variables }: SessionConfig): boolean {
  const isWanted =
    [...ownProviders, ...logins.providers, model?.provider].includes("opencode") || "OPENCODE_API_KEY" in variables;
  return !isWanted && (model !== undefined || request.launch.mode === "prompt");
}
