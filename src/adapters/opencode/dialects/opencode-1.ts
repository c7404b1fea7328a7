import { modelName } from "../../../opencode/model-choice.ts";
import { flag } from "../../shared/flag.ts";
import { textsAt } from "../../shared/json.ts";
import { selectModelInside } from "../helper/host.ts";
import type { ChosenModel } from "../models/choose.ts";
import { EXECUTABLE } from "../paths.ts";
import { type Addressing, RESOURCE_OF_LOGIN, SNOWFLAKE_ACCOUNT, VERTEX_LOCATION } from "../providers/addressing.ts";
import type { Dialect, ModelHold } from "./dialect.ts";

const ADDRESSING: Addressing = {
  readsUrlVariables: true,
  prefersApi: false,
  settings: {
    AWS_REGION: [{ option: "region" }, { variable: "AWS_REGION" }, { fixed: "us-east-1" }],
    AZURE_RESOURCE_NAME: [
      { option: "resourceName" },
      RESOURCE_OF_LOGIN,
      { login: ["accountId"] },
      { variable: "AZURE_RESOURCE_NAME" },
    ],
    GOOGLE_VERTEX_LOCATION: [{ option: "location" }, ...VERTEX_LOCATION, { fixed: "us-central1" }],
    SNOWFLAKE_ACCOUNT,
  },
  servedAs: (provider) => provider,
};

export const OPENCODE_1: Dialect = {
  packagePrefix: "opencode",
  loginStore: "file",
  addressing: ADDRESSING,
  findsLocalServers: false,
  addsSchema: true,
  withoutUndo: { snapshot: false },
  // Told that its plugin package is there, it downloads nothing.
  filesWithoutPackages: {
    "node_modules/.keep": "",
    "package-lock.json": JSON.stringify({ packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } }),
  },

  holdModel({ model, config, hidesFreeModels }): ModelHold {
    if (model?.chosenBy === "recent use") return { config: { model: modelName(model) } };
    if (model || !hidesFreeModels) return {};
    return { config: { disabled_providers: [...textsAt(config, "disabled_providers"), "opencode"] } };
  },

  command: (args) => [EXECUTABLE, ...args],

  // It fails on an unavailable model, and knows its config better than we do: a plugin may change it.
  modelFlags(model, choices) {
    if (!model || !isAskedFor(model)) return flag("variant", choices.variant);
    return [...flag("model", modelName(model)), ...flag("variant", model.variant)];
  },

  async prepareTui(sandbox, { model, agent, conversation }) {
    if (model?.chosenBy === "flag" && conversation) {
      const selected = { providerID: model.provider, modelID: model.id, variant: model.variant };
      await selectModelInside(sandbox, { task: "select model", conversation, model: selected });
    }
    const name = model && isAskedFor(model) ? modelName(model) : undefined;
    return [...flag("session", conversation), ...flag("agent", agent), ...flag("model", name)];
  },
};

function isAskedFor({ chosenBy }: ChosenModel): boolean {
  return chosenBy === "flag" || chosenBy === "conversation";
}
