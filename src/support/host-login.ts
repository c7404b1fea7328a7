// A login that renews itself, as plain data: where its tool keeps it on the host, and how it is renewed.
// It holds no token. The proxy reads the current one for each request.
import * as v from "valibot";
import type { Parsed } from "./schemas.ts";
import { Texts } from "./schemas.ts";

/** The keys that lead to a value in the login's JSON. */
const Place = Texts;

const Store = v.variant("kind", [
  v.object({ kind: v.literal("json"), path: v.string() }),
  /** The JSON is in `column` of the row whose `id` this is. */
  v.object({ kind: v.literal("sqlite"), path: v.string(), table: v.string(), column: v.string(), id: v.string() }),
]);

const Issuer = v.variant("kind", [
  v.object({ kind: v.literal("known"), tokenUrl: v.string(), takesJson: v.optional(v.boolean()) }),
  /** An MCP server, which says where its tokens come from. */
  v.object({ kind: v.literal("discovered"), serverUrl: v.string(), issuer: v.optional(v.string()) }),
]);

export const HostLogin = v.object({
  /** For people, as in "your ChatGPT login". */
  name: v.string(),
  /** The command that signs in again. */
  signIn: v.string(),
  store: Store,
  access: Place,
  refresh: Place,
  /** Without it, the access token's own `exp` holds, or else the server's 401. */
  expiry: v.optional(v.object({ place: Place, unitMs: v.number() })),
  idToken: v.optional(Place),
  /** Gets the time of each renewal, in ISO form. */
  renewedAt: v.optional(Place),
  issuer: Issuer,
  /** Sent with the refresh token: `client_id`, and perhaps `client_secret` or `resource`. */
  parameters: v.record(v.string(), v.string()),
});

export const SwappedLogin = v.object({
  /** The sandbox sends it as its bearer token. */
  placeholder: v.string(),
  /** The token is added only at and below this path, as it may open more than the tool needs. */
  basePath: v.string(),
  login: HostLogin,
});

export type HostLogin = Parsed<typeof HostLogin>;
export type SwappedLogin = Parsed<typeof SwappedLogin>;
