import { spellModel } from "../../../opencode/model-choice.ts";
import { flag } from "../../shared/flag.ts";
import { EXECUTABLE } from "../paths.ts";
import { type Addressing, RESOURCE_OF_LOGIN, SNOWFLAKE_ACCOUNT, VERTEX_LOCATION } from "../providers/addressing.ts";
import { factsOf } from "../providers/facts.ts";
import type { Dialect } from "./dialect.ts";

const ADDRESSING: Addressing = {
  readsUrlVariables: false,
  prefersApi: true,
  // A WebSocket would pass the plugin by.
  redirectedOptions: { transport: "http" },
  settings: {
    AWS_REGION: [
      { option: "region" },
      { variable: "AWS_REGION" },
      { variable: "AWS_DEFAULT_REGION" },
      { fixed: "us-east-1" },
    ],
    AZURE_RESOURCE_NAME: [
      RESOURCE_OF_LOGIN,
      { option: "resourceName" },
      { variable: "AZURE_RESOURCE_NAME" },
      { variable: "AZURE_COGNITIVE_SERVICES_RESOURCE_NAME" },
    ],
    GOOGLE_VERTEX_LOCATION: [
      { login: ["metadata", "location"] },
      { option: "location" },
      ...VERTEX_LOCATION,
      { fixed: "global" },
    ],
    SNOWFLAKE_ACCOUNT,
  },
  servedAs: (provider) => factsOf(provider).version2Id ?? provider,
};

export const OPENCODE_2: Dialect = {
  packagePrefix: "@opencode/cli",
  loginStore: "database",
  addressing: ADDRESSING,
  findsLocalServers: true,
  addsSchema: false,
  withoutUndo: { snapshots: false },
  filesWithoutPackages: {},

  holdModel: ({ hidesFreeModels }) => (hidesFreeModels ? { environment: { OPENCODE_DISABLE_FREE_MODELS: "1" } } : {}),

  command: (args) => [EXECUTABLE, ...args, "--standalone"],

  // Told nothing, it replaces an unavailable model with any other, a hosted one too.
  modelFlags: (model) => flag("model", model && spellModel(model)),

  // Its TUI has no flags for model and agent, but follows what the conversation has.
  async prepareTui(sandbox, { model: chosen, choices: { agent }, conversation }) {
    const model =
      chosen?.chosenBy === "flag" ? { providerID: chosen.provider, id: chosen.id, variant: chosen.variant } : undefined;
    if (!model && !agent) return flag("session", conversation);
    const post = (path: string, body: object): Promise<string> =>
      sandbox.text(OPENCODE_2.command(["api", "POST", `/api/session${path}`, `--data=${JSON.stringify(body)}`]));
    if (!conversation) {
      const id = `ses_${crypto.randomUUID().replaceAll("-", "")}`;
      await post("", { id, agent, model });
      return flag("session", id);
    }
    if (agent) await post(`/${conversation}/agent`, { agent });
    if (model) await post(`/${conversation}/model`, { model });
    return flag("session", conversation);
  },
};
