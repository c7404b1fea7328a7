// What is known of each provider that OpenCode has built in. `npm run providers` makes the table.
import table from "./providers.json";

export interface ProviderFacts {
  /** Where every one of its models is served, if that is one fixed URL. */
  readonly baseUrl?: string;
  /** Otherwise the origins among which OpenCode chooses, the most used first. `${NAME}` stands for a setting. */
  readonly origins: readonly string[];
  /** The variable that takes the place of `baseUrl`, where OpenCode reads such variables. */
  readonly urlVariable?: string;
  /** The variables that may hold its API key. */
  readonly keys: readonly string[];
  /** The variables for its other kinds of credential. */
  readonly otherSecrets: readonly string[];
  /** The variables that are no secret, such as a region. */
  readonly settings: readonly string[];
  /** Where a login is renewed, and may be served. */
  readonly loginUrls: readonly string[];
  /** Whether its variables open more than models. */
  readonly isGeneral?: boolean;
  /** Whether its key is traded for a token or sent in the body, so that no header can be swapped. */
  readonly needsRealKey?: boolean;
  /** The cloud whose own credentials it takes when it has no API key. */
  readonly cloud?: "aws" | "google";
  /** The provider that OpenCode 2 has made it a part of. */
  readonly version2Id?: string;
}

const NO_FACTS: ProviderFacts = { origins: [], keys: [], otherSecrets: [], settings: [], loginUrls: [] };
const STATED = new Map(Object.entries(table as Readonly<Record<string, Partial<ProviderFacts>>>));

export const KNOWN_PROVIDERS: readonly string[] = [...STATED.keys()];

export function factsOf(provider: string): ProviderFacts {
  return { ...NO_FACTS, ...STATED.get(provider) };
}
