// Everything about a session that can be learnt on the host, read once.

import { posix } from "node:path";
import * as v from "valibot";
import type { JsonObject } from "../../opencode/config-text.ts";
import { modelName } from "../../opencode/model-choice.ts";
import { PatchlabError } from "../../support/errors.ts";
import type { Events } from "../../support/events.ts";
import type { Environment } from "../../support/process.ts";
import type { PrepareRequest } from "../../tools/tool.ts";
import { foldersDownTo } from "../../workspace/git/paths.ts";
import { mergeConfigs } from "../shared/json.ts";
import { forwardedVariables } from "./config/environment.ts";
import { HostConfig, RECENT_MODELS } from "./config/host-config.ts";
import { CONFIG_NAMES, type Layer, type OnBroken, projectLayers } from "./config/layers.ts";
import { type Logins, NO_LOGINS, readHostLogins } from "./credentials/logins.ts";
import type { Dialect } from "./dialects/dialect.ts";
import { type ChosenModel, chooseModel, modelServer, namedProviders } from "./models/choose.ts";
import { urlVariables } from "./providers/addressing.ts";
import { type Choices, parseChoices } from "./run/passthrough.ts";
import type { OpenCodeSettings } from "./settings.ts";

/** What holds for all sessions of one sandbox. */
export interface OpenCodeContext {
  readonly settings: OpenCodeSettings;
  readonly dialect: Dialect;
  readonly events: Events;
}

export interface SessionConfig {
  readonly dialect: Dialect;
  readonly events: Events;
  readonly request: PrepareRequest;
  readonly choices: Choices;
  readonly host: HostConfig;
  readonly layers: readonly Layer[];
  /** The layers, merged. */
  readonly config: JsonObject;
  readonly logins: Logins;
  /** The providers that the user's own config or flags name. */
  readonly ownProviders: readonly string[];
  readonly variables: Readonly<Record<string, string>>;
  readonly model?: ChosenModel;
  readonly modelUrl?: string;
  /** False for a hosted provider's usual address, which a login or a plugin may replace. */
  readonly isModelUrlCertain: boolean;
  /** What else of the user's may hold a URL: base URL variables and the names of logins. */
  readonly otherTexts: readonly string[];
}

const PROJECT_FILE = /(^|\/)(opencode\.jsonc?|\.opencode\/agents?\/.+\.md)$/;
const RecentModels = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ recent: v.array(v.object({ providerID: v.string(), modelID: v.string() })) }),
);

export async function readSessionConfig(
  request: PrepareRequest,
  { settings, dialect, events }: OpenCodeContext,
  env: Environment = process.env,
): Promise<SessionConfig> {
  const choices = parseChoices(request.launch);
  const host = new HostConfig(
    { ...settings.environment, ...env },
    {
      copiesSecrets: settings.copy_secret_files,
      onBroken: onBroken(request, events, "Correct the file and try again"),
    },
  );
  const folders = foldersDownTo(request.project.folder);
  const projectPaths = folders.flatMap((folder) =>
    [...CONFIG_NAMES, ".opencode"].map((name) => posix.join(folder, name)),
  );
  const [projectFiles, logins] = await Promise.all([
    request.project.readFiles(projectPaths, PROJECT_FILE),
    settings.copy_host_auth ? readHostLogins(env, dialect.loginStore) : NO_LOGINS,
    settings.copy_host_configuration ? host.read() : undefined,
  ]);

  const ofProject = projectLayers(projectFiles, folders, onBroken(request, events, request.project.repairAdvice));
  const layers = [...host.lower, ...ofProject, ...host.upper];
  const config = mergeConfigs(layers.map(({ values }) => values));
  const model = chooseModel(config, choices, request.conversation, recentModel(host));
  const ownProviders = [
    ...[...host.lower, ...host.upper].flatMap(({ values }) => namedProviders(values)),
    ...(choices.model || model?.chosenBy === "recent use" ? [model?.provider ?? ""] : []),
  ];
  const variables = { ...settings.environment, ...forwardedVariables(env, host.documents, ownProviders, logins) };
  const server = model && modelServer(config, model, urlVariables(dialect.addressing, variables));
  const baseUrls = Object.entries(variables).flatMap(([name, value]) => (name.endsWith("_BASE_URL") ? [value] : []));
  return {
    dialect,
    events,
    request,
    choices,
    host,
    layers,
    config,
    logins,
    ownProviders,
    variables,
    model,
    modelUrl: server?.url,
    isModelUrlCertain: server?.isCertain ?? false,
    otherTexts: [...baseUrls, ...logins.providers],
  };
}

/** A broken file stops only OpenCode, so that the user can still get in and correct it. */
function onBroken({ launch }: PrepareRequest, events: Events, advice: string): OnBroken {
  return (problem) => {
    const message = `OpenCode cannot start with a broken config: ${problem}`;
    if (launch.mode !== "none") throw new PatchlabError(message, { hints: [advice] });
    events.warn(message);
  };
}

/** The model last picked in the host's TUI. */
function recentModel(host: HostConfig): string | undefined {
  const parsed = v.safeParse(RecentModels, host.files.text(RECENT_MODELS));
  const [latest] = parsed.success ? parsed.output.recent : [];
  return latest && modelName({ provider: latest.providerID, id: latest.modelID });
}
