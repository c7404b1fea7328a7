import { existsSync } from "node:fs";
import type { Diagnosis } from "../../support/diagnosis.ts";
import { ok, warning } from "../../support/diagnosis.ts";
import { nameList } from "../../support/text.ts";
import { parseBaseUrl } from "../shared/provider.ts";
import { findHostAgent } from "./install.ts";
import type { AgentContext } from "./read-config.ts";
import { environmentOf, readAgentConfig } from "./read-config.ts";

/** Nothing for an agent that the user shows no sign of using. */
export async function examineAgent(context: AgentContext): Promise<Diagnosis | undefined> {
  const { agent, settings, events } = context;
  const host = await findHostAgent(agent, events);
  if (!host && !existsSync(agent.hostFolder(environmentOf(context)))) return undefined;
  const version = settings.version ?? host?.version ?? agent.defaultVersion;
  const title = `${agent.displayName} ${version}`;
  const { missingLogin, loginNotice, provider } = await readAgentConfig(context, { mode: "prompt", passthrough: [] });
  if (missingLogin) return warning(`${title}: ${missingLogin.problem}`, ...missingLogin.advice);
  if (!provider) return ok(`${title}: ${loginNotice}`);
  const keys =
    nameList([...provider.keys, ...(provider.logins ?? []).map(({ login }) => login)].map(({ name }) => name)) ||
    "no key";
  return ok(`${title}, with ${keys} for ${parseBaseUrl(provider.baseUrl).host}`);
}
