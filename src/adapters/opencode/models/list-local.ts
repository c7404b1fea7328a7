import { modelName } from "../../../opencode/model-choice.ts";
import { mergeConfigs, objectAt } from "../../shared/json.ts";
import { loopbackPortOf } from "../../shared/urls.ts";
import { HostConfig } from "../config/host-config.ts";
import { section } from "../config/layers.ts";
import type { Dialect } from "../dialects/dialect.ts";
import { defaultLoopbackUrl } from "../providers/loopback-urls.ts";
import { chooseModel, modelServer, namedProviders } from "./choose.ts";
import { findRunningModels } from "./local-servers.ts";

export interface LoopbackModel {
  /** `provider/model` */
  readonly name: string;
  readonly id: string;
  readonly url: string;
}

/** The models in the user's own config that this machine serves. With no provider there, those that OpenCode 2 finds. */
export async function findLoopbackModels(dialect: Dialect): Promise<LoopbackModel[]> {
  const host = new HostConfig(process.env);
  await host.read();
  const config = mergeConfigs([...host.lower, ...host.upper].map(({ values }) => values));
  if (dialect.findsLocalServers && namedProviders(config).length === 0) {
    const running = await findRunningModels();
    return running.map((model) => ({
      name: modelName(model),
      id: model.id,
      url: defaultLoopbackUrl(model.provider) ?? "",
    }));
  }
  const usual = chooseModel(config, {}, undefined, undefined);
  return [...new Set(namedProviders(config))].flatMap((provider) => {
    const declared = Object.keys(objectAt(section(config, "provider"), provider, "models"));
    const ids = new Set([...(usual?.provider === provider ? [usual.id] : []), ...declared]);
    // A provider without any still has a server to try.
    return (ids.size > 0 ? [...ids] : ["*"]).flatMap((id) => {
      const url = modelServer(config, { provider, id }, {})?.url;
      return url && loopbackPortOf(url) ? [{ name: modelName({ provider, id }), id, url }] : [];
    });
  });
}
