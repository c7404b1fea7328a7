// `--keys host`: a session that holds no credential, only placeholders for the proxy to swap.

import { nameList } from "../../../support/text.ts";
import type { ModelServer } from "../../../tools/network.ts";
import type { Delivery } from "../../../tools/session.ts";
import { mapTexts, objectAt, textAt } from "../../shared/json.ts";
import type { Hide } from "../../shared/placeholders.ts";
import { replacer } from "../../shared/placeholders.ts";
import type { SessionConfig } from "../session-config.ts";
import { planKeys } from "./key-plan.ts";
import { describeLogin, type Logins } from "./logins.ts";
import { requireUsableModel } from "./missing-keys.ts";
import { opaqueFiles, scrubDelivery } from "./scrub.ts";

export interface HiddenKeys {
  readonly session: SessionConfig;
  readonly modelServers: readonly ModelServer[];
  readonly leftOut: string[];
  /** These are copied in, because replacing them would hit other text too. */
  readonly tooShort: readonly string[];
  /** Takes every known credential out of every file and variable, wherever it stands. */
  scrub(delivery: Delivery): Delivery;
}

/** They hold, or lead to, credentials that are not one value. */
const OPAQUE_VARIABLES = ["GOOGLE_APPLICATION_CREDENTIALS", "OPENCODE_AUTH_CONTENT"];

export function hideKeys(session: SessionConfig): HiddenKeys {
  const { host, events } = session;
  const plan = planKeys(session);
  requireUsableModel(session, plan.lost);

  const hide = replacer(plan.replacements);
  const { logins, leftOut: lostLogins } = keylessLogins(session.logins, plan.lost, hide);
  const leftOut = new Set([
    ...lostLogins,
    ...OPAQUE_VARIABLES.filter((name) => name in session.variables),
    ...plan.leftOut,
    ...opaqueFiles(host, hide),
  ]);
  return {
    session: { ...session, variables: usableVariables(session, plan.lost), logins },
    modelServers: plan.modelServers,
    leftOut: [...leftOut],
    tooShort: plan.tooShort,
    scrub(delivery) {
      // What the config names and its plugins import is staged only with the delivery.
      const stagedSince = opaqueFiles(host, hide).filter((path) => !leftOut.has(path));
      if (stagedSince.length > 0)
        events.warn(`Left empty, as they may hold credentials: ${nameList(stagedSince, Number.POSITIVE_INFINITY)}`);
      return scrubDelivery(delivery, host, hide);
    },
  };
}

function usableVariables({ variables }: SessionConfig, lost: readonly string[]): Record<string, string> {
  return Object.fromEntries(
    Object.entries(variables).filter(
      ([name, value]) => !OPAQUE_VARIABLES.includes(name) && !lost.includes(value.trim()),
    ),
  );
}

function keylessLogins(logins: Logins, lost: readonly string[], hide: Hide): { logins: Logins; leftOut: string[] } {
  const { accounts, mcp, held } = logins;
  const all = Object.entries(accounts).map(([id, account]) => ({ id, account, ...describeLogin(id, account) }));
  const kept = all.filter(
    ({ login }) => (login.type === "api" || login.type === "key") && !lost.includes(textAt(login, "key") ?? ""),
  );
  return {
    logins: {
      ...logins,
      accounts: Object.fromEntries(kept.map(({ id, account }) => [id, objectAt(mapTexts(account, hide))])),
      mcp: {},
      providers: [...kept, ...held].map(({ provider }) => provider),
    },
    leftOut: [
      ...all.filter((entry) => !kept.includes(entry)).map(({ provider }) => `the ${provider} login`),
      ...Object.keys(mcp).map((name) => `the login to the MCP server ${name}`),
    ],
  };
}
