// A cloud's own logins open far more than models, so they are not copied unasked. This says how to hand them over.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { displayCommand } from "../../../support/text.ts";
import { objectAt, textAt } from "../../shared/json.ts";
import { section } from "../config/layers.ts";
import { factsOf } from "../providers/facts.ts";
import { ownConfig } from "../providers/providers.ts";
import type { SessionConfig } from "../session-config.ts";
import { loginsTo } from "./logins.ts";

/** One line for each login that a provider in use has on the host and will lack in the sandbox. */
export function cloudLoginAdvice(session: SessionConfig): string[] {
  const providers = new Set([...session.ownProviders, ...session.logins.providers]);
  const lines = [...providers].flatMap((id) => {
    const { cloud, keys } = factsOf(id);
    if (!cloud) return [];
    const entry = objectAt(section(ownConfig(session), "provider"), id);
    const option = (name: string): string | undefined =>
      textAt(entry, "options", name) ?? textAt(entry, "settings", name);
    const [login] = loginsTo(id, session.logins);
    if (keys.some((name) => name in session.variables) || option("apiKey") || textAt(login, "key")) return [];
    const namedProfile = textAt(login, "metadata", "profile") ?? option("profile");
    return (cloud === "aws" ? awsAdvice(session, namedProfile) : googleAdvice(session)) ?? [];
  });
  return [...new Set(lines)];
}

/** A profile that OpenCode's own configuration names wins over the variables. */
function awsAdvice({ host, variables }: SessionConfig, namedProfile: string | undefined): string | undefined {
  if (variables.AWS_ACCESS_KEY_ID && !namedProfile) return undefined;
  const profile = namedProfile ?? host.env.AWS_PROFILE;
  if (!profile && !existsSync(join(host.home, ".aws"))) return undefined;
  const flags = profile ? ["--profile", profile] : [];
  const command = displayCommand(["aws", "configure", "export-credentials", "--format", "env", ...flags]);
  const first = namedProfile ? "take the profile out of your OpenCode configuration and " : "";
  return `Your AWS profile stays on this machine. To use it with --keys copy, ${first}run: eval "$(${command})"`;
}

function googleAdvice({ host, variables }: SessionConfig): string | undefined {
  const folder = host.env.CLOUDSDK_CONFIG || join(host.home, ".config/gcloud");
  const path = join(folder, "application_default_credentials.json");
  if (variables.GOOGLE_APPLICATION_CREDENTIALS || !existsSync(path)) return undefined;
  const command = `export GOOGLE_APPLICATION_CREDENTIALS=${displayCommand([path])}`;
  return `Your gcloud credentials stay on this machine. To use them with --keys copy, run: ${command}`;
}
