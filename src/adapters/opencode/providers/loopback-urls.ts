import { loopbackPortOf } from "../../shared/urls.ts";
import { factsOf } from "./facts.ts";

/** For a provider that OpenCode looks for on loopback when the config gives no URL. */
export function defaultLoopbackUrl(provider: string): string | undefined {
  const { baseUrl } = factsOf(provider);
  // Such a server may listen on IPv6 alone.
  return baseUrl && loopbackPortOf(baseUrl) ? baseUrl.replace("127.0.0.1", "localhost") : undefined;
}
