// The provider that a manifest names, so that its key can stay on the host and its requests be counted.

import type { Events } from "../../support/events.ts";
import type { ToolSession } from "../../tools/session.ts";
import type { PrepareRequest } from "../../tools/tool.ts";
import { readVariables } from "../host-variables.ts";
import { isTooShortToHide } from "../shared/placeholders.ts";
import type { Provider } from "../shared/provider.ts";
import { baseUrlInside, heldKeys, keysIn, providerNeeds } from "../shared/provider.ts";
import type { Manifest } from "./schema.ts";

type Name = NonNullable<Manifest["provider"]>["name"];

/** As the makers' own client libraries have them. */
const USUAL: Readonly<Record<Name, { key: string; baseUrl: string; url: string }>> = {
  anthropic: { key: "ANTHROPIC_API_KEY", baseUrl: "ANTHROPIC_BASE_URL", url: "https://api.anthropic.com" },
  openai: { key: "OPENAI_API_KEY", baseUrl: "OPENAI_BASE_URL", url: "https://api.openai.com/v1" },
  google: {
    key: "GEMINI_API_KEY",
    baseUrl: "GOOGLE_GEMINI_BASE_URL",
    url: "https://generativelanguage.googleapis.com",
  },
  openrouter: { key: "OPENROUTER_API_KEY", baseUrl: "OPENROUTER_BASE_URL", url: "https://openrouter.ai/api/v1" },
};

/** Their names, which are the same on the host and inside. */
export function providerVariables({ provider }: Manifest): { key: string; baseUrl: string } | undefined {
  if (!provider) return undefined;
  const usual = USUAL[provider.name];
  return { key: provider.key_variable ?? usual.key, baseUrl: provider.base_url_variable ?? usual.baseUrl };
}

/** The same session, which also reaches the manifest's provider. */
export function withProvider(
  session: ToolSession,
  manifest: Manifest,
  { keys, launch }: PrepareRequest,
  events: Events,
): ToolSession {
  const names = providerVariables(manifest);
  if (!names || !manifest.provider) return session;
  const provider: Provider = {
    baseUrl: process.env[names.baseUrl] || USUAL[manifest.provider.name].url,
    keys: keysIn(readVariables([names.key], events).environment, [names.key]),
    pricing: { providers: [manifest.provider.name] },
  };
  const [key] = provider.keys;
  const [held] = keys === "host" ? heldKeys(provider) : [];
  if (keys === "host" && key && isTooShortToHide(key.value))
    events.warn(`Copied in, being too short to tell from other text: ${key.name}`);
  return {
    ...session,
    needs: providerNeeds(provider, keys, launch.model ?? `the model of ${manifest.display_name}`),
    credentials: [...session.credentials, ...(key && !held ? [key.value] : [])],
    leftOut: session.leftOut.filter((name) => name !== names.key && name !== names.baseUrl),
    async delivery(network) {
      const delivery = await session.delivery(network);
      const environment = {
        ...delivery.environment,
        ...(key && { [names.key]: held?.placeholder ?? key.value }),
        [names.baseUrl]: baseUrlInside(provider, network),
      };
      return { ...delivery, environment };
    },
  };
}
