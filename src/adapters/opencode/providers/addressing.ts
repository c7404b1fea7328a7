// How the two versions of OpenCode differ in working out where a provider is.
import type { JsonObject } from "../../../opencode/config-text.ts";
import { factsOf } from "./facts.ts";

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

const variables = (...names: string[]): UrlSource[] => names.map((variable) => ({ variable }));
const RESOURCE_OF_LOGIN: UrlSource = { login: ["metadata", "resourceName"] };
const VERTEX_LOCATION = variables("GOOGLE_VERTEX_LOCATION", "GOOGLE_CLOUD_LOCATION", "VERTEX_LOCATION");
const SNOWFLAKE_ACCOUNT: UrlSource[] = [
  { variable: "SNOWFLAKE_ACCOUNT" },
  { login: ["metadata", "account"] },
  { login: ["accountId"] },
  { option: "account" },
];

const VERSION_1: Addressing = {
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

const VERSION_2: Addressing = {
  readsUrlVariables: false,
  prefersApi: true,
  // A WebSocket would pass the plugin by.
  redirectedOptions: { transport: "http" },
  settings: {
    AWS_REGION: [{ option: "region" }, ...variables("AWS_REGION", "AWS_DEFAULT_REGION"), { fixed: "us-east-1" }],
    AZURE_RESOURCE_NAME: [
      RESOURCE_OF_LOGIN,
      { option: "resourceName" },
      ...variables("AZURE_RESOURCE_NAME", "AZURE_COGNITIVE_SERVICES_RESOURCE_NAME"),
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

export function addressingOf(isVersion2: boolean): Addressing {
  return isVersion2 ? VERSION_2 : VERSION_1;
}

/** The variables in which this version looks for a base URL. */
export function urlVariables(session: {
  readonly isVersion2: boolean;
  readonly variables: Readonly<Record<string, string>>;
}): Readonly<Record<string, string>> {
  return addressingOf(session.isVersion2).readsUrlVariables ? session.variables : {};
}
