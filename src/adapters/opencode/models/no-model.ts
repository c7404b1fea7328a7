// Finds out that a user has no model, before anything is made for them.

import { join } from "node:path";
import { peekAtConfig } from "../../../opencode/config-file.ts";
import { modelName } from "../../../opencode/model-choice.ts";
import { openCodeFolders } from "../../../opencode/paths.ts";
import { CancelledError, PatchlabError } from "../../../support/errors.ts";
import type { Confirm } from "../../../support/events.ts";
import { isSecretName } from "../../../support/secrets.ts";
import type { Intent, Launch } from "../../../tools/tool.ts";
import { valueAt } from "../../shared/json.ts";
import { forwardedVariables } from "../config/environment.ts";
import { CONFIG_NAMES } from "../config/layers.ts";
import type { OpenCodeContext } from "../session-config.ts";
import { readSessionConfig, type SessionConfig } from "../session-config.ts";
import type { OpenCodeSettings } from "../settings.ts";
import { modelAdvice, NO_MODEL } from "./advice.ts";
import { namedProviders } from "./choose.ts";
import { findRunningModels } from "./local-servers.ts";

const MODEL_SETTING = /^\s*model:|"(model|providers?|enabled_providers|plugins?)"\s*:/m;
const AGENT_FILES = new Bun.Glob("agent*/**/*.md");

/** Refuses a prompt. In the TUI one can log in or pick a free hosted model, so there the user is asked. */
export async function requireModel(intent: Intent, context: OpenCodeContext, confirm?: Confirm): Promise<void> {
  if (intent.launch.mode === "none") return;
  const advice = await adviceIfNoModel(intent, context);
  if (!advice) return;
  if (intent.launch.mode === "prompt" || !confirm) throw new PatchlabError(NO_MODEL, { hints: advice });
  context.events.warn(NO_MODEL, ...advice);
  const question = "Start anyway, to log in there or to send your code to one of OpenCode's free hosted models?";
  if (!(await confirm(question))) throw new CancelledError();
}

/** Nothing when OpenCode may have a model. Where that guess is wrong, its first turn says so. */
export async function adviceIfNoModel(
  { launch, folders }: Intent,
  context: OpenCodeContext,
): Promise<string[] | undefined> {
  const { settings, dialect } = context;
  // This spares most users a second reading of their whole configuration.
  const globalFolder = settings.copy_host_configuration ? [openCodeFolders().config] : [];
  if (launch.model || (await mentionsModel([...globalFolder, ...folders]))) return undefined;
  if (hasModelSource(await readHostOnly(launch, context), settings)) return undefined;
  const running = await findRunningModels();
  if (dialect.findsLocalServers && running.length > 0) return undefined;
  return modelAdvice(running.find(({ provider }) => provider === "ollama")?.id);
}

/** With nothing else to go on, OpenCode 2 uses a server at its usual port. Inside, only a model that is named is relayed. */
export async function withRunningModel(session: SessionConfig, context: OpenCodeContext): Promise<SessionConfig> {
  const { request, dialect } = session;
  if (!dialect.findsLocalServers || request.launch.mode === "none" || hasModelSource(session, context.settings))
    return session;
  const [model] = await findRunningModels();
  if (!model) return session;
  return readSessionConfig({ ...request, launch: { ...request.launch, model: modelName(model) } }, context);
}

function hasModelSource(
  { model, config, logins, variables, host }: SessionConfig,
  settings: OpenCodeSettings,
): boolean {
  const providerVariables = Object.keys(forwardedVariables(variables, [], []));
  const hasKey = [...providerVariables, ...Object.keys(settings.environment)].some(isSecretName);
  const hasProvider = namedProviders(config).length + logins.providers.length > 0;
  // A plugin can bring a provider of its own.
  const namesPlugin = ["plugin", "plugins"].some((key) => valueAt(config, key) !== undefined);
  const hasPlugin = namesPlugin || host.codeFiles.some((path) => /\/plugins?\/(?!patchlab-)[^/]+$/.test(path));
  return model !== undefined || hasKey || hasProvider || hasPlugin;
}

/** By the text alone, as a file that is broken or stays behind is reported later. */
async function mentionsModel(folders: readonly string[]): Promise<boolean> {
  const filesIn = async (folder: string): Promise<string[]> => {
    const cwd = join(folder, ".opencode");
    const agents = await Array.fromAsync(AGENT_FILES.scan({ cwd, absolute: true })).catch(() => []);
    return [...CONFIG_NAMES.flatMap((name) => [join(folder, name), join(cwd, name)]), ...agents];
  };
  const paths = (await Promise.all(folders.map(filesIn))).flat();
  const texts = await Promise.all(paths.map(peekAtConfig));
  return texts.some((text) => MODEL_SETTING.test(text));
}

function readHostOnly(launch: Launch, context: OpenCodeContext): Promise<SessionConfig> {
  const project = { hostRoot: "", containerRoot: "", folder: "", repairAdvice: "", readFiles: async () => new Map() };
  return readSessionConfig({ launch, keys: "copy", project, stagingFolder: "", isContainerNew: true }, context);
}
