// The logins that only OpenCode or a plugin can renew. One sandbox at a time gets the refresh token.

import { modelName } from "../../../opencode/model-choice.ts";
import { formatDuration } from "../../../support/text.ts";
import { ModelUnavailableError } from "../../../tools/tool.ts";
import type { SessionConfig } from "../session-config.ts";
import { hostCanRenew, renewsItself } from "./held-logins.ts";
import { describeLogin } from "./logins.ts";

/** An access token with less time left would expire before a task has got far. */
const LEAST_LIFE_MS = 10 * 60_000;

/** Why a sandbox may not renew a login. */
interface Obstacle {
  readonly problem: string;
  readonly hint: string;
}

/** A login that has another owner comes without its refresh token, or not at all once it has expired. */
export async function borrowLogins(session: SessionConfig): Promise<SessionConfig> {
  const { logins, request, events } = session;
  if (request.keys === "host") return session;
  const accounts = { ...logins.accounts };
  for (const [id, account] of Object.entries(logins.accounts)) {
    const { provider, login } = describeLogin(id, account);
    if (!renewsItself(login)) continue;
    // The proxies of other sandboxes may renew such a login at any time.
    const obstacle = hostCanRenew(provider, login) ? ownedByHost(provider) : await borrow(session, id, provider);
    if (!obstacle) continue;
    const { problem } = obstacle;
    const lifeMs = Number(login.expires) - Date.now();
    if (lifeMs > LEAST_LIFE_MS) {
      const unrenewable = { ...login, refresh: "" };
      accounts[id] = login === account ? unrenewable : { ...account, value: unrenewable };
      events.warn(`This login works here for ${formatDuration(lifeMs - (lifeMs % 60_000))} at most: ${problem}`);
    } else {
      requireOtherModel(session, provider, obstacle);
      delete accounts[id];
      events.warn(`Left out, because ${problem}`);
    }
  }
  return { ...session, logins: { ...logins, accounts } };
}

function ownedByHost(provider: string): Obstacle {
  return {
    problem: `only this machine may renew your ${provider} login, and without plugins the proxy cannot add it`,
    hint: "Do without --pure and OPENCODE_PURE, or first use the login on this machine, which renews it",
  };
}

async function borrow({ request, logins }: SessionConfig, id: string, provider: string): Promise<Obstacle | undefined> {
  const holder = await request.borrowLogin?.(`${logins.folder} ${id}`);
  if (!holder) return undefined;
  return {
    problem: `sandbox ${holder} is at work with your ${provider} login, and two that renew it could sign you out`,
    hint: "Wait until that session has ended, or use an API key",
  };
}

function requireOtherModel({ model, request }: SessionConfig, provider: string, { problem, hint }: Obstacle): void {
  if (request.launch.mode === "none" || model?.provider !== provider) return;
  throw new ModelUnavailableError(`${modelName(model)} cannot run: ${problem}`, { hints: [hint] });
}
