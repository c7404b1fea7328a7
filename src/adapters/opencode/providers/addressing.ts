// How a version of OpenCode works out where a provider is. The dialects fill it in.
import type { JsonObject } from "../../../opencode/config-text.ts";

export interface Addressing {
  /** Whether it reads `ANTHROPIC_BASE_URL` and its like. */
  readonly readsUrlVariables: boolean;
  /** Whether a provider's `api` wins over the `baseURL` in its options. */
  readonly prefersApi: boolean;
  /** For a provider whose requests our plugin redirects. */
  readonly redirectedOptions?: JsonObject;
  /** Where the value of a `${NAME}` in a URL comes from, the first to have one. Any other is a variable. */
  readonly settings: Readonly<Record<string, readonly UrlSource[]>>;
  /** The provider in the table whose addresses hold for `provider`. */
  servedAs(provider: string): string;
}

export type UrlSource =
  | { readonly option: string }
  | { readonly login: readonly string[] }
  | { readonly variable: string }
  | { readonly fixed: string };

export const RESOURCE_OF_LOGIN: UrlSource = { login: ["metadata", "resourceName"] };
export const VERTEX_LOCATION: UrlSource[] = [
  { variable: "GOOGLE_VERTEX_LOCATION" },
  { variable: "GOOGLE_CLOUD_LOCATION" },
  { variable: "VERTEX_LOCATION" },
];
export const SNOWFLAKE_ACCOUNT: UrlSource[] = [
  { variable: "SNOWFLAKE_ACCOUNT" },
  { login: ["metadata", "account"] },
  { login: ["accountId"] },
  { option: "account" },
];

/** The variables in which this version looks for a base URL. */
export function urlVariables(
  { readsUrlVariables }: Addressing,
  variables: Readonly<Record<string, string>>,
): Readonly<Record<string, string>> {
  return readsUrlVariables ? variables : {};
}
