// What a tool asks of a sandbox's network, and what it is told about it.
import type { SwappedLogin } from "../support/host-login.ts";

export interface NetworkNeeds {
  readonly hostPorts: readonly HostPort[];
  /** Whether host ports need the proxy, or are reached directly. */
  readonly usesProxy: boolean;
  readonly modelServers: readonly ModelServer[];
  /**
   * Set when the tool sends every model request to the stand-in of one of the `modelServers`, in a protocol that the
   * proxy can read. Each then gets a stand-in, with keys or without, and the tool's own `usage` events are dropped.
   */
  readonly isMetered?: boolean;
  /** Other servers to which the proxy adds a login, such as MCP servers. Each gets a stand-in. */
  readonly loginServers?: readonly LoginServer[];
  /** Other URLs of the user's own configuration, whose hosts a locked sandbox may reach. */
  readonly ownUrls: readonly string[];
}

export const NO_NETWORK_NEEDS: NetworkNeeds = { hostPorts: [], usesProxy: true, modelServers: [], ownUrls: [] };

export interface HostPort {
  readonly host: string;
  readonly port: number;
  /** The file that names it, when only the repository does. */
  readonly untrustedSource?: string;
  /** The chosen model, when it is served there. */
  readonly servesModel?: string;
}

/** A server that the tool's models run on. */
export interface ModelServer {
  readonly origin: string;
  /** The paths of its base URLs. */
  readonly basePaths: readonly string[];
  /** Set when it is one of the `hostPorts`. */
  readonly port?: number;
  /** Each takes the place of its placeholder in these headers, on the way to this server alone. */
  readonly keys: readonly {
    readonly placeholder: string;
    readonly value: string;
    readonly headers: readonly string[];
  }[];
  /** With `keys: copy` too, so that only the host ever renews them. */
  readonly logins?: readonly SwappedLogin[];
  readonly pricing?: Pricing;
}

export type LoginServer = Pick<ModelServer, "origin" | "port" | "logins">;

/** How to find what a server's models cost. Models are named as a request names them. */
export interface Pricing {
  /** Whose prices in the catalogue hold there, such as `anthropic`, `openai` or `google`. */
  readonly providers: readonly string[];
  /** The providers that are not paid by the token there, so that only the user can give their models a price. */
  readonly subscriptions?: readonly string[];
  /** From the user's own configuration of the tool, and never the repository's. */
  readonly prices?: Readonly<Record<string, Price>>;
  /** Those that the run is known to use, so that a missing price is found before a sandbox is made. */
  readonly plannedModels?: readonly string[];
  /** The tool's own catalogue on the host, for the models that ours lacks. */
  readCatalogue?(): Promise<PriceTable>;
}

/** In US dollars for a million tokens. Cached tokens with no price of their own cost as much as other input. */
export interface Price {
  readonly input: number;
  readonly output: number;
  readonly cacheRead?: number;
  readonly cacheWrite?: number;
}

export interface Tariff extends Price {
  /** Each holds for a request with more input tokens than `above`. In rising order. */
  readonly tiers?: readonly (Price & { readonly above: number })[];
  /** How many times as much faster service costs. */
  readonly fast?: number;
}

/** By provider, and then by model. */
export type PriceTable = Readonly<Record<string, Readonly<Record<string, Tariff>>>>;

/** The `host:port` at which the container reaches a host port, or nothing when that port stays closed. */
export type AddressOf = (port: number) => string | undefined;

export interface NetworkView {
  readonly isLocked: boolean;
  readonly addressOf: AddressOf;
  /** The origin that stands in for a model server's inside. Nothing when it is reached under its own name. */
  standIn(origin: string): string | undefined;
}
