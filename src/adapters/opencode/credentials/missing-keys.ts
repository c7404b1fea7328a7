// `--keys host`: refuses a session whose model could not be reached with what the proxy can add.

import { modelName } from "../../../opencode/model-choice.ts";
import { PatchlabError } from "../../../support/errors.ts";
import { ModelUnavailableError } from "../../../tools/tool.ts";
import { factsOf } from "../providers/facts.ts";
import { allUrls, ownConfig, type Provider, providersIn } from "../providers/providers.ts";
import { isPure } from "../providers/stand-in-plugin.ts";
import type { SessionConfig } from "../session-config.ts";
import { keysOf } from "./key-plan.ts";
import { loginsTo, subscriptionsTo } from "./logins.ts";

interface Obstacle {
  readonly reason: string;
  /** What to do instead, which keeps the keys on the host. */
  readonly alternative?: string;
}

const COPY_ADVICE = "Add --keys copy to bring your credentials into the sandbox. A locked network stays locked";

/** `lost` are the keys that neither the sandbox nor the proxy will have. */
export function requireUsableModel(session: SessionConfig, lost: readonly string[]): void {
  const { model, request } = session;
  if (request.launch.mode === "none") return;
  // With no model chosen, any provider will do.
  const obstacles = providersIn(ownConfig(session), session)
    .filter(({ id }) => !model || id === model.provider)
    .map((provider) => obstacleTo(provider, session, lost));
  const [first] = obstacles;
  if (!first || obstacles.includes(undefined)) return;
  const subject = model ? `${modelName(model)} cannot run` : "No model can run";
  const Failure = model ? ModelUnavailableError : PatchlabError;
  throw new Failure(`${subject} while keys stay on the host: ${first.reason}`, {
    hints: [COPY_ADVICE, ...(first.alternative ? [`Or ${first.alternative}`] : [])],
  });
}

function obstacleTo(provider: Provider, session: SessionConfig, lost: readonly string[]): Obstacle | undefined {
  const { id } = provider;
  const keys = keysOf(provider, session).map(({ value }) => value);
  const canBeAdded = keys.some((key) => !lost.includes(key)) || subscriptionsTo(id, session.logins).length > 0;
  if (canBeAdded) return pluginObstacle(provider, session);

  const { cloud, needsRealKey, otherSecrets } = factsOf(id);
  const keyVariable = needsRealKey ? undefined : provider.variables[0];
  const alternative = keyVariable && `set ${keyVariable} to an API key, which the proxy can add`;
  if (keys.length > 0 && !needsRealKey && allUrls(provider).length === 0)
    return {
      reason: `the address of ${id} is not known`,
      alternative: `set ${provider.optionsPath.join(".")}.baseURL`,
    };
  if (cloud) return { reason: `${id} signs in with your cloud credentials, which the proxy cannot add`, alternative };
  if (loginsTo(id, session.logins).some(({ type }) => type === "oauth" || type === "external"))
    return { reason: `your ${id} login is not an API key, so the proxy cannot add it`, alternative };
  const hasCredential = keys.length > 0 || otherSecrets.some((name) => name in session.variables);
  return hasCredential ? { reason: `the proxy cannot add your ${id} token`, alternative } : undefined;
}

function pluginObstacle({ id, keptUrls }: Provider, session: SessionConfig): Obstacle | undefined {
  if (!isPure(session) || keptUrls.length === 0) return undefined;
  return {
    reason: `a plugin leads the requests for ${id} to the proxy`,
    alternative: "do without --pure and OPENCODE_PURE",
  };
}
