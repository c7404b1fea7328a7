// OpenCode sends the conversation to other models for titles, summaries and compaction.

import type { JsonObject } from "../../../opencode/config-text.ts";
import type { Model } from "../../../opencode/model-choice.ts";
import { modelName, parseModel } from "../../../opencode/model-choice.ts";
import { mergeConfigs, nest, textAt } from "../../shared/json.ts";
import { urlVariables } from "../providers/addressing.ts";
import type { SessionConfig } from "../session-config.ts";
import { modelServer } from "./choose.ts";
import { isCloudModel, isLocalUrl } from "./local-servers.ts";

export interface SideModel {
  /** The keys at which the config sets it. */
  readonly path: readonly string[];
  readonly name: string;
}

const PATHS = [
  ["small_model"],
  ...["agent", "agents"].flatMap((section) => ["title", "summary", "compaction"].map((job) => [section, job, "model"])),
];

/** Those that would take a local model's conversation elsewhere. One with no known server counts as hosted. */
export function hostedSideModels(session: SessionConfig): SideModel[] {
  const { model, config } = session;
  if (!model || !isLocal(session, model)) return [];
  return PATHS.flatMap((path) => {
    const name = textAt(config, ...path);
    return name && !isLocal(session, parseModel(name)) ? [{ path, name }] : [];
  });
}

/** A top layer that gives their jobs to the chosen model. */
export function sideModelLayer({ model }: SessionConfig, replaced: readonly SideModel[]): JsonObject {
  return model ? mergeConfigs(replaced.map(({ path }) => nest(path, modelName(model)))) : {};
}

function isLocal(session: SessionConfig, model: Model): boolean {
  const url = modelServer(session.config, model, urlVariables(session.dialect.addressing, session.variables))?.url;
  return url !== undefined && isLocalUrl(url) && !isCloudModel(model.id);
}
